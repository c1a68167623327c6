import { ADAPTERS } from '../../lib/agents/list.ts';
import { ackText } from '../../lib/debt/report-text.ts';
import { plain } from '../../lib/host/text.ts';
import { DAY, parseDuration } from '../../lib/host/units.ts';
import { acknowledge } from '../../lib/session/ack.ts';
import { command, jsonOption } from '../command.ts';
import { workspaceHere } from '../here.ts';
import { print, printJson } from '../output.ts';

const LONGEST = 3650 * DAY;

export const ack = command({
  usage: 'ack <check>',
  describe: 'Accept a finding until it grows, clears or the time is up',
  options: (yargs) =>
    yargs
      .positional('check', { type: 'string', demandOption: true, describe: 'The check that found it' })
      .option('message', {
        alias: 'm',
        type: 'string',
        demandOption: 'An ack needs a reason: add -m "WHY".',
        describe: 'Why; the team sees this',
      })
      .option('for', { type: 'string', default: '7d', coerce: parseDuration, describe: 'How long' })
      .option('marker', { type: 'string', describe: "Another worktree's or a teammate's marker, by id or branch" })
      .option('json', jsonOption),
  async run({ check, message, for: duration, marker, json }) {
    if (duration <= 0 || duration > LONGEST) throw new Error('--for must be more than 0 and at most 10 years.');
    const accepted = await acknowledge(
      await workspaceHere('write'),
      { check, reason: message, duration, marker },
      ADAPTERS,
    );
    if (json) printJson({ ...accepted, keys: undefined });
    else print(`${plain(accepted.check)} (${accepted.count}) ${ackText(accepted)}`);
    return 0;
  },
});
