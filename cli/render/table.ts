import type { Table } from './board-sections.ts';
import { type Cell, quiet } from './cells.ts';
import { cut, type Screen, wrap } from './screen.ts';

const GAP = '  ';
/** With less room than this, a long last column goes under its row. */
const MIN_LAST = 36;

/** What gives way as the terminal narrows, in this order: a column and the width that it is cut to, 0 to drop it. */
const CONCESSIONS: [string, number][] = [
  ['Branch', 36],
  ['Repo', 20],
  ['Owner', 16],
  ['Agent', 8],
  ['Branch', 24],
  ['Agent', 0],
  ['Owner', 10],
  ['Branch', 16],
  ['Repo', 12],
  ['Kind', 0],
  ['+/-', 0],
  ['ID', 0],
  ['Owner', 6],
  ['Branch', 10],
  ['Age', 0],
  ['Owner', 0],
  ['Branch', 8],
  ['Repo', 6],
  ['Label', 10],
];

const spanOf = (widths: number[]): number => widths.reduce((sum, width) => sum + (width && width + GAP.length), 0);

/** The widths of all columns but the last. One that no row fills gets none. */
function widthsOf(screen: Screen, { columns, rows }: Table): number[] {
  const widths = columns.slice(0, -1).map((name, index) => {
    const widest = rows.reduce((most, row) => Math.max(most, screen.width(row[index]?.text ?? '')), 0);
    return widest && Math.max(widest, name.length);
  });
  for (const [name, width] of CONCESSIONS) {
    const excess = spanOf(widths) - screen.columns;
    const index = columns.indexOf(name);
    const current = widths[index] ?? 0;
    if (excess > 0 && current > width) widths[index] = width && Math.max(width, current - excess);
  }
  return widths;
}

/** Lines that fit the screen. What wraps is indented, so that a note never passes for a row. */
export function tableLines(screen: Screen, table: Table): string[] {
  const widths = widthsOf(screen, table);
  const start = GAP.length + spanOf(widths);
  const room = screen.columns - start;
  const beside = room >= MIN_LAST || table.rows.every((row) => screen.width(row.at(-1)?.text ?? '') <= room);
  const indent = ' '.repeat(beside ? start : 2 * GAP.length);

  const lines = (row: Cell[]): string[] => {
    const lead = widths.flatMap((width, index) => {
      const { text: whole = '', tone } = row[index] ?? {};
      const text = width && cut(screen, whole, width);
      return text === 0 ? [] : screen.paint({ text, tone }) + ' '.repeat(Math.max(0, width - screen.width(text)));
    });
    const { text = '', tone } = row.at(-1) ?? {};
    const last = (text ? wrap(screen, text, screen.columns - indent.length) : []).map((line) =>
      screen.paint({ text: line, tone }),
    );
    const first = ['', ...lead, ...(beside ? last.splice(0, 1) : [])].join(GAP).trimEnd();
    return [first, ...last.map((line) => indent + line)];
  };
  const hasLast = beside && table.rows.some((row) => row.at(-1)?.text);
  const header = table.columns.map((name, index) =>
    quiet(index < widths.length || (hasLast && name.length <= room) ? name.toUpperCase() : ''),
  );
  return [header, ...table.rows].flatMap(lines);
}
