import escapeHtml from 'escape-html';
import { messageOf } from '../../lib/host/errors.ts';
import { writeText } from '../../lib/host/files.ts';
import type { Cell } from './cells.ts';
import { PAGE_STYLE } from './page-style.ts';
import type { Section, View } from './view.ts';

// One file with no script and no request. Every piece of text goes through `element`.

/** How many rows each section gets without `--all`. */
export const PAGE_ROWS = 1000;

function element(tag: string, { text, tone }: Cell): string {
  return `<${tag}${tone ? ` class="${tone}"` : ''}>${escapeHtml(text)}</${tag}>`;
}

function sectionHtml({ title, total, columns, rows }: Section): string {
  const classes = columns.map((name, index) =>
    index === columns.length - 1 ? 'text' : name.toLowerCase().replace('+/-', 'distance'),
  );
  const row = (cells: Cell[]): string =>
    `<tr>${cells.map((cell, index) => `<td class="${classes[index]}">${element('bdi', cell)}</td>`).join('')}</tr>`;
  return [
    `<section><h2>${escapeHtml(title)} ${element('span', { text: String(total) })}</h2>`,
    '<div class="scroll" tabindex="0"><table>',
    `<thead><tr>${columns.map((text) => element('th', { text })).join('')}</tr></thead><tbody>`,
    ...rows.map(row),
    '</tbody></table></div>',
    total > rows.length ? element('p', { text: `${total - rows.length} more, with --all`, tone: 'quiet' }) : '',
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
    writeText(file, page.join('\n'));
  } catch (cause) {
    throw new Error(`cannot write the page: ${messageOf(cause)}. Give --html a file that you can write.`);
  }
}
