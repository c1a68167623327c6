import { command } from '../command.ts';

export const doctor = command({
  usage: 'doctor',
  describe: 'Check that every hook is wired and fires',
  async run() {
    throw new Error('doctor is not built yet.');
  },
});
