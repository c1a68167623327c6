import { plainLines } from '../../lib/host/text.ts';
import type { Step } from '../../lib/install/plan.ts';
import { print } from '../output.ts';

export const dryRunOption = { type: 'boolean', describe: 'Say what would change, and change nothing' } as const;

/** Some advice holds lines to paste, which keep their own indentation. */
export const hanging = (text: string): string => plainLines(text).join('\n    ');

const printItem = (text: string): void => print(`  - ${hanging(text)}`);

/** Each step is printed once it is done, so that after a failure the user knows how far it got. */
export async function carryOut(steps: Step[], dryRun: boolean): Promise<void> {
  print(steps.length === 0 ? 'Nothing to change.' : dryRun ? 'Would change:' : 'Changed:');
  for (const step of steps) {
    if (!dryRun) await step.apply();
    printItem(step.summary);
  }
}

export function printTodo(todo: string[]): void {
  if (todo.length > 0) print('Still to do:');
  for (const item of todo) printItem(item);
}
