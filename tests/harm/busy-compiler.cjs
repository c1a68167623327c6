// Preloaded into the CLI: as it exits, the heap is past its limit and V8's compiler threads have work that allocates.
const optimise = new Function(
  'f',
  '%PrepareFunctionForOptimization(f); f(1); f(2); %OptimizeFunctionOnNextCall(f, "concurrent"); f(3)',
);
const kept = [];
const { exit } = process;

process.exit = (code) => {
  // The compiler joins the two strings itself, in the heap.
  for (let job = 0; job < 6; job++) optimise(new Function(`const start = 'xxxxxx'; return start + '${job}';`));
  for (let count = 0; count < 8; count++) kept.push(Buffer.allocUnsafe(4 << 20));
  exit(code);
};
