// Usage: drop-by-name.js [--yes] NAME… Prints what planning to drop them, or dropping them, comes to.
import { workspaceHere } from '../../cli/command.ts';
import { repoAt } from '../../lib/git/repo.ts';
import { carryOut } from '../../lib/sweep/carry-out.ts';
import { planDrop } from '../../lib/sweep/drop.ts';

const names = process.argv.slice(2).filter((name) => name !== '--yes');
const named = names.map((name) => (name.startsWith('/') ? { worktree: repoAt(name) } : { branch: name }));
const { context, decisions } = await planDrop(await workspaceHere('write'), named);
const doomed = decisions.filter(({ action }) => action === 'remove');
console.log(JSON.stringify(process.argv.includes('--yes') ? await carryOut(context, doomed) : decisions));
