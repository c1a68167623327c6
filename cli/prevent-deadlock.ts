/**
 * As Node exits it waits for V8's compiler threads. If one of them needs a garbage collection just then, it waits for
 * the main thread in turn, and the process never ends (nodejs/node#54918). So no compiler may be at work by then.
 */
export function preventDeadlock(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  // The baseline compiler stays on the main thread. Unlike most flags, this one leaves saved bytecode valid.
  setFlagsFromString('--no-concurrent-sparkplug');
  process.on('exit', () => {
    try {
      // V8's own wait for the optimising compilers lets them allocate meanwhile.
      setFlagsFromString('--allow-natives-syntax');
      new Function('%WaitForBackgroundOptimization()')();
    } catch {
      // A V8 without that function exits as it always has.
    }
  });
}
