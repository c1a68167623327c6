import { sleep } from './async.ts';
import { memo } from './memo.ts';

/** After a run that was shared there are likely to be more callers, so the next run waits this long for them. */
const GATHERING = 60;

/**
 * Lets callers that run side by side share one run of `work`, which gets the inputs of them all. Runs take turns, and a
 * caller's result always comes from a run that began after its call.
 */
export function coalesce<Input, Result>(work: (inputs: Input[]) => Promise<Result>): (input: Input) => Promise<Result> {
  let running: Promise<unknown> = Promise.resolve();
  let patience = 0;
  let next: { inputs: Input[]; result: Promise<Result> } | undefined;
  return (input) => {
    if (!next) {
      const inputs: Input[] = [];
      const result = running.then(async () => {
        await sleep(patience);
        patience = inputs.length > 1 ? GATHERING : 0;
        next = undefined;
        return work(inputs);
      });
      next = { inputs, result };
      running = result.catch(() => {});
    }
    next.inputs.push(input);
    return next.result;
  };
}

/** The same, among the callers that give one key, such as a repository. */
export function coalesceByKey<Input, Result>(
  work: (key: string, inputs: Input[]) => Promise<Result>,
): (key: string, input: Input) => Promise<Result> {
  const runners = memo<(input: Input) => Promise<Result>>();
  return (key, input) => runners(key, () => coalesce((inputs: Input[]) => work(key, inputs)))(input);
}
