interface Flags {
  /** Each of these takes the next argument with it, unless that is a flag too. */
  valued?: string[];
  bare?: string[];
}

/** The arguments before any `--`, less these flags. */
export function withoutFlags(args: string[], { valued = [], bare = [] }: Flags): string[] {
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const isValue = (index: number): boolean =>
    valued.includes(options[index - 1] ?? '') && !options[index]?.startsWith('-');
  const isNamed = (arg: string): boolean => [...valued, ...bare].includes(arg.replace(/^(--[\w-]+)=.*/s, '$1'));
  return options.filter((arg, index) => !isNamed(arg) && !isValue(index));
}
