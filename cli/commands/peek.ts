import { command } from '../command.ts';

export const peek = command({
  usage: 'peek <urls..>',
  describe: "Show remote repositories' boards, with no clone",
  async run() {
    throw new Error('peek is not built yet.');
  },
});
