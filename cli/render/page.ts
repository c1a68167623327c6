import { closeSync, fchmodSync, fstatSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import escapeHtml from 'escape-html';
import { messageOf } from '../../lib/host/errors.ts';
import type { Details, Section } from './board-sections.ts';
import type { Cell } from './cells.ts';
import { type Field, QUOTE } from './fields.ts';
import type { Step } from './next-steps.ts';
import { PAGE_STYLE } from './page-style.ts';
import type { View } from './view.ts';

// One file with no script and no request. Every piece of text goes through `element`.

/** How many rows each section gets without `--all`. */
export const PAGE_ROWS = 1000;

function element(tag: string, { text, tone }: Cell): string {
  return `<${tag}${tone ? ` class="${tone}"` : ''}>${escapeHtml(text)}</${tag}>`;
}

function fieldHtml([label, value]: Field): string {
  const lines = [value || []].flat();
  if (lines.length === 0) return '';
  const ours = lines.filter((line) => !line.startsWith(QUOTE));
  const theirs = lines.filter((line) => line.startsWith(QUOTE)).map((line) => line.slice(QUOTE.length));
  const quote = theirs.length > 0 ? element('blockquote', { text: theirs.join('\n') }) : '';
  return `${element('dt', { text: label })}<dd>${element('bdi', { text: ours.join('\n') })}${quote}</dd>`;
}

function stepsHtml(steps: Step[]): string {
  return steps
    .map(({ purpose, command }) => `${element('dt', { text: purpose })}<dd>${element('code', { text: command })}</dd>`)
    .join('');
}

/** A row's last cell, which unfolds into the rest of what is known. */
function foldedHtml(cell: Cell, { fields, steps }: Details): string {
  const summary = element('bdi', cell.text ? cell : { text: 'details', tone: 'quiet' });
  return `<details><summary>${summary}</summary><dl>${fields.map(fieldHtml).join('')}${stepsHtml(steps)}</dl></details>`;
}

function sectionHtml({ title, total, columns, rows, steps, detailsOf }: Section): string {
  const classes = columns.map((name, index) =>
    index === columns.length - 1 ? 'text' : name.toLowerCase().replace('+/-', 'distance'),
  );
  const row = (cells: Cell[], index: number): string => {
    const details = detailsOf?.(index);
    const contents = cells.map((cell, column) =>
      details && column === cells.length - 1 ? foldedHtml(cell, details) : element('bdi', cell),
    );
    return `<tr>${contents.map((html, column) => `<td class="${classes[column]}">${html}</td>`).join('')}</tr>`;
  };
  return [
    `<section><h2>${escapeHtml(title)} ${element('span', { text: String(total) })}</h2>`,
    '<div class="scroll" tabindex="0"><table>',
    `<thead><tr>${columns.map((text) => element('th', { text })).join('')}</tr></thead><tbody>`,
    ...rows.map(row),
    '</tbody></table></div>',
    total > rows.length ? element('p', { text: `${total - rows.length} more, with --all`, tone: 'quiet' }) : '',
    steps.length > 0 ? `<dl class="steps">${stepsHtml(steps)}</dl>` : '',
    '</section>',
  ].join('\n');
}

function boardHtml({ name, summary, context, alerts, sections }: View): string {
  return [
    `<article><header>${element('h1', { text: name })}`,
    `<ul>${summary.map((cell) => element('li', cell)).join('')}</ul>`,
    `${element('p', { text: context.join(' · '), tone: 'quiet' })}</header>`,
    ...alerts.map((alert) => element('aside', alert)),
    ...sections.map(sectionHtml),
    '</article>',
  ].join('\n');
}

/** The mode is set before the text is written, also where an earlier page is there for others to read. */
function save(file: string, text: string, isPrivate: boolean): void {
  mkdirSync(dirname(file), { recursive: true });
  const descriptor = openSync(file, 'w', isPrivate ? 0o600 : 0o666);
  try {
    if (isPrivate && fstatSync(descriptor).isFile()) fchmodSync(descriptor, 0o600);
    writeFileSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}

/** With `refresh`, in seconds, the browser reloads the page by itself. */
export function writePage(file: string, views: View[], refresh?: number): void {
  const title = `${views.length === 1 ? views[0]?.name : `${views.length} repositories`} · git gate`;
  const written = `${new Date().toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  const page = [
    '<!doctype html>',
    '<html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    ...(refresh ? [`<meta http-equiv="refresh" content="${refresh}">`] : []),
    element('title', { text: title }),
    `<style>${PAGE_STYLE}</style></head><body>`,
    ...views.map(boardHtml),
    element('footer', { text: `Written by git gate on ${written}. Ages count from then.`, tone: 'quiet' }),
    '</body></html>\n',
  ];
  try {
    save(
      file,
      page.join('\n'),
      views.some(({ isPrivate }) => isPrivate),
    );
  } catch (cause) {
    throw new Error(`cannot write the page: ${messageOf(cause)}. Give --html a file that you can write.`);
  }
}
