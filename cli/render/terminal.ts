import { type Cell, quiet } from './cells.ts';
import type { Step } from './next-steps.ts';
import { cut, type Screen, screenFor, wrap } from './screen.ts';
import { tableLines } from './table.ts';
import type { View } from './view.ts';

/** How many rows each section gets without `--all`. */
export const GLANCE = 20;

function headLines(screen: Screen, { name, summary, context }: View): string[] {
  const title = cut(screen, name, screen.columns);
  const lines = [screen.bold(title)];
  let used = screen.width(title);
  for (const part of [...summary, ...context.map(quiet)]) {
    const text = cut(screen, part.text, screen.columns);
    const fits = used + 3 + screen.width(text) <= screen.columns;
    lines.push((fits ? lines.pop() + screen.paint(quiet(' · ')) : '') + screen.paint({ ...part, text }));
    used = (fits ? used + 3 : 0) + screen.width(text);
  }
  return lines;
}

function alertLines(screen: Screen, { text, tone }: Cell): string[] {
  return wrap(screen, text, screen.columns - 2).map((line, index) =>
    screen.paint({ text: `${index === 0 ? '!' : ' '} ${line}`, tone }),
  );
}

/** A command is never wrapped or cut, so that it can be copied. Where it does not fit beside its purpose, it goes below. */
export function stepLines(screen: Screen, steps: Step[], indent = ''): string[] {
  const width = Math.max(...steps.map(({ purpose }) => purpose.length)) + 2;
  return steps.flatMap(({ purpose, command }) => {
    const fits = indent.length + width + screen.width(command) <= screen.columns;
    const lead = indent + screen.paint(quiet(`${purpose}:`.padEnd(fits ? width : 0)));
    return fits ? lead + command : [lead, `${indent}  ${command}`];
  });
}

export async function boardLines(view: View): Promise<string[]> {
  const screen = await screenFor(view);
  return [
    ...headLines(screen, view),
    ...view.alerts.flatMap((alert) => alertLines(screen, alert)),
    ...view.sections.flatMap((section) => {
      const more = section.total - section.rows.length;
      return [
        '',
        `${screen.bold(section.title)} ${screen.paint(quiet(`(${section.total})`))}`,
        ...tableLines(screen, section),
        ...(more > 0 ? [screen.paint(quiet(cut(screen, `  … ${more} more, with --all`, screen.columns)))] : []),
        ...stepLines(screen, section.steps, '  '),
      ];
    }),
  ];
}
