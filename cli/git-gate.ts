// The executable. Hooks run on every tool call, so they get a bundle of their own that never loads yargs.

const [command, agent] = process.argv.slice(2);

if (command === 'hook' && agent && !agent.startsWith('-')) import('./hook.ts');
else if (command === 'git-hook') import('./git-hook.ts');
else import('./main.ts');

export {};
