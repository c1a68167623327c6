/** Computes each key's value once. */
export function memo<T>(): (key: string, compute: () => T) => T {
  const values = new Map<string, T>();
  return (key, compute) => {
    if (!values.has(key)) values.set(key, compute());
    return values.get(key) as T;
  };
}
