import { claude } from './drivers/claude.js';
import { codex } from './drivers/codex.js';
import { copilot } from './drivers/copilot.js';
import { gemini } from './drivers/gemini.js';
import { opencode } from './drivers/opencode.js';
import { launch } from './launch.js';

export { scratchDir } from './scratch.js';

export const agents = Object.fromEntries(
  [claude, codex, gemini, copilot, opencode].map((driver) => [
    driver.name,
    { name: driver.name, launch: (spec) => launch(driver, spec) },
  ]),
);
