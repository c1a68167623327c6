import type { Launch } from '../store/schemas.ts';

const bare = (text: string): string => text.replace(/[\s"\\]/g, '');

/**
 * The launch without the prompt that was among its arguments, so that a resume does not ask it again. The prompt is
 * known from the agent's first prompt hook, which saves knowing which of each agent's flags take a value.
 */
export function withoutPrompt(launch: Launch, prompt: string): Launch {
  const { args } = launch;
  const wanted = bare(prompt);
  for (let from = args.length - 1; from >= 0 && wanted; from--) {
    const [, flag, first = ''] = /^(?:(--[\w-]+)=)?(.*)$/s.exec(args[from] ?? '') ?? [];
    // One agent takes each word as an argument, and a long prompt is known only by its start.
    let [typed, to] = [bare(first), from + 1];
    while (typed && to < args.length && typed.length < wanted.length && wanted.startsWith(typed))
      typed += bare(args[to++] ?? '');
    const isIt = typed === wanted || (typed.length >= LONG && (typed.startsWith(wanted) || wanted.includes(typed)));
    if (isIt) return { ...launch, args: args.toSpliced(from, to - from, ...(flag ? [flag] : [])) };
  }
  return launch;
}

/** A text of this length is in a prompt by no chance, even where the agent has added to that prompt. */
const LONG = 40;
