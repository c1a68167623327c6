export function sleep(duration: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, duration));
}

/** Lets timers and child processes be heard in the middle of a long piece of work. */
export function breathe(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** The result of `work`, or that of `late` once `duration` has passed. The work is not cancelled. */
export function withDeadline<T>(work: Promise<T>, duration: number, late: () => T): Promise<T> {
  let timer: NodeJS.Timeout;
  const deadline = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, duration);
  });
  return Promise.race([work, deadline.then(late)]).finally(() => clearTimeout(timer));
}

/** `Promise.all` over `items` with at most `width` under way at once. */
export async function mapLimited<T, R>(items: T[], width: number, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}

export function once<T>(compute: () => T): () => T {
  let memo: { value: T } | undefined;
  return () => {
    memo ??= { value: compute() };
    return memo.value;
  };
}

/** Runs the work that it is given one piece at a time, in order. */
export function turnstile(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
