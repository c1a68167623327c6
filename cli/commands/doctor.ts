import { counted, plain } from '../../lib/host/text.ts';
import { command, jsonOption } from '../command.ts';
import { currentRepo } from '../here.ts';
import { print, printJson } from '../output.ts';
import { hanging } from '../render/plan-output.ts';

export const doctor = command({
  usage: 'doctor',
  describe: 'Prove that the hooks are wired and firing, with a fix for each problem',
  options: (yargs) => yargs.option('json', jsonOption),
  async run({ json }) {
    const { diagnose } = await import('../../lib/install/doctor/diagnose.ts');
    const health = await diagnose(currentRepo(), process.cwd());
    const { ok, diagnoses } = health;
    if (json) printJson(health);
    else {
      for (const [index, { subject, finding, fix }] of diagnoses.entries()) {
        if (subject !== diagnoses[index - 1]?.subject) print(plain(subject));
        print(`  ${fix ? '!' : '-'} ${plain(finding, 1000)}${fix ? `\n    Fix: ${hanging(fix)}` : ''}`);
      }
      print(ok ? 'No problems found.' : `${counted(diagnoses.filter(({ fix }) => fix).length, 'problem')} found.`);
    }
    return ok ? 0 : 1;
  },
});
