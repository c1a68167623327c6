import * as v from 'valibot';
import { compareMany } from '../git/compare-many.ts';
import { type Distance, distance } from '../git/distance.ts';
import { isShallow } from '../git/partial.ts';
import type { Comparer } from '../git/reviewed.ts';
import { type Standing, standing } from '../git/standing.ts';
import { once } from '../host/async.ts';
import { memo } from '../host/memo.ts';
import { cache } from '../store/cache.ts';
import type { Store } from '../store/records.ts';

/** How commits stand to the base. The answers depend on commit ids alone, so they are kept between commands. */
export interface Comparisons extends Comparer {
  /** Works out together what is about to be asked one by one. */
  expect(commits: string[], against: string[]): Promise<void>;
  /** Keeps what was asked this time, and forgets the rest. */
  save(): void;
}

type Comparison = Distance & Partial<Standing>;

const Comparisons = v.record(v.string(), v.looseObject({ ahead: v.number(), behind: v.number() }));

const WORTH_A_BATCH = 3;

export function comparisonsOf(store: Store): Comparisons {
  const file = cache(store, 'history', Comparisons);
  const saved = once((): Record<string, Comparison> => file.read() ?? {});
  const answers: Record<string, Comparison> = {};
  const keyOf = (commit: string, tips: string[]): string => `${commit} ${tips}`;
  const recall = (key: string): Comparison | undefined => {
    const answer = answers[key] ?? saved()[key];
    if (answer) answers[key] = answer;
    return answer;
  };
  const distances = memo<Promise<Distance>>();
  const standings = memo<Promise<Standing>>();

  return {
    async distance(commit, tips) {
      const key = keyOf(commit, tips);
      const answer = recall(key) ?? (await distances(key, () => distance(store, commit, tips)));
      answers[key] ??= answer;
      return answer;
    },
    async standing(commit, tips) {
      const key = keyOf(commit, tips);
      const known = recall(key);
      if (known?.landed !== undefined) return known as Standing;
      const answer = await standings(key, () => standing(store, commit, tips));
      answers[key] = answer;
      return answer;
    },
    async expect(commits, tips) {
      const unknown = [...new Set(commits)].filter((commit) => !recall(keyOf(commit, tips)));
      if (unknown.length < WORTH_A_BATCH) return;
      // One missing commit spoils the batch, and then each is asked about by itself.
      for (const [commit, answer] of await compareMany(store.commonDir, unknown, tips).catch(() => []))
        answers[keyOf(commit, tips)] = answer;
    },
    save() {
      if (isShallow(store.commonDir)) return;
      if (Object.entries(answers).every(([key, answer]) => saved()[key] === answer)) return;
      file.write(answers as v.InferOutput<typeof Comparisons>);
    },
  };
}
