/** A checked-out pattern could backtrack for years, and only a script's timeout can interrupt that. */
export function matchAll(pattern: RegExp, texts: string[], timeout: number): boolean[] {
  const vm = process.getBuiltinModule('node:vm');
  return vm.runInNewContext('texts.map((text) => pattern.test(text))', { pattern, texts }, { timeout });
}
