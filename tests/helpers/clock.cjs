// Preloaded into the CLI to move its clock.
const shift = Number(process.env.GATE_TEST_CLOCK_SHIFT);
const realNow = Date.now;
Date.now = () => realNow() + shift;
