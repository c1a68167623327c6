/** Where refs are kept. What a ref holds is an object id, or `ref: ` and the name of another ref. */
export interface RefSource {
  value(ref: string): string | undefined;
  /** Every ref whose name begins with `directory`, which ends in a slash. */
  list(directory: string): Iterable<[ref: string, value: string]>;
}

export const SYMBOLIC = 'ref: ';
/** Git follows no longer a chain of symbolic refs. */
const MAX_DEPTH = 5;
/** After this many single refs of one directory, it is quicker to list them all. */
const WORTH_A_LIST = 30;

/**
 * Refs by their full names. Each is read when it is first asked for, so that a hook takes no longer beside thousands of
 * branches, and from then on it keeps that value.
 */
export class RefTable {
  private readonly values = new Map<string, string | undefined>();
  private readonly listed: string[] = [];
  private readonly lookups = new Map<string, number>();

  constructor(private readonly source: RefSource) {}

  static of(values: Iterable<[ref: string, value: string]>): RefTable {
    const all = new Map(values);
    return new RefTable({
      value: (ref) => all.get(ref),
      list: (directory) => [...all].filter(([ref]) => ref.startsWith(directory)),
    });
  }

  /** The same refs, with these added or moved. */
  with(changes: [ref: string, id: string][]): RefTable {
    const changed = RefTable.of(changes).source;
    return new RefTable({
      value: (ref) => changed.value(ref) ?? this.value(ref),
      list: (directory) =>
        new Map([
          ...this.names(directory).map((ref) => [ref, this.value(ref) ?? ''] as const),
          ...changed.list(directory),
        ]),
    });
  }

  private isListed(ref: string): boolean {
    return this.listed.some((directory) => ref.startsWith(directory));
  }

  private list(directory: string): void {
    if (this.isListed(directory)) return;
    for (const [ref, value] of this.source.list(directory)) {
      if (!this.values.has(ref) && !this.isListed(ref)) this.values.set(ref, value);
    }
    this.listed.push(directory);
  }

  private value(ref: string): string | undefined {
    if (this.values.has(ref) || this.isListed(ref)) return this.values.get(ref);
    const directory = ref.slice(0, ref.indexOf('/', 'refs/'.length) + 1);
    const count = (this.lookups.get(directory) ?? 0) + 1;
    this.lookups.set(directory, count);
    if (directory && count > WORTH_A_LIST) this.list(directory);
    else this.values.set(ref, this.source.value(ref));
    return this.values.get(ref);
  }

  /** Where a symbolic ref, such as `refs/remotes/origin/HEAD`, points. */
  targetOf(ref: string): string | undefined {
    const value = this.value(ref);
    return value?.startsWith(SYMBOLIC) && this.get(ref) ? value.slice(SYMBOLIC.length) : undefined;
  }

  /** Whether it is a symbolic ref whose target has gone. */
  isDangling(ref: string): boolean {
    return this.value(ref) !== undefined && !this.has(ref);
  }

  /** The object id that the ref leads to. */
  get(ref: string, depth = 0): string | undefined {
    const value = this.value(ref);
    if (!value?.startsWith(SYMBOLIC)) return value;
    return depth < MAX_DEPTH ? this.get(value.slice(SYMBOLIC.length), depth + 1) : undefined;
  }

  has(ref: string): boolean {
    return this.get(ref) !== undefined;
  }

  /** The names under a directory such as `refs/heads/`, in order. */
  names(directory: string): string[] {
    this.list(directory);
    return [...this.values.keys()].filter((ref) => ref.startsWith(directory) && this.has(ref)).sort();
  }

  /** The same, each with its object id. */
  entries(directory: string): [ref: string, id: string][] {
    return this.names(directory).map((ref) => [ref, this.get(ref) as string]);
  }
}
