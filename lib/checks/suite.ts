import { BUILT_IN, kindToRun } from '../config/check-keys.ts';
import { CONFIG_CHECK, type Config, type ConfiguredCheck } from '../config/load-config.ts';
import { CONFIG_FILE } from '../config/read-settings.ts';
import { withDeadline } from '../host/async.ts';
import { messageOf } from '../host/errors.ts';
import { plain, quoted } from '../host/text.ts';
import { formatDuration, SECOND } from '../host/units.ts';
import type { Notice } from '../store/schemas.ts';
import type { CheckContext, Finding, Outcome } from './check.ts';
import { CHECKS } from './list.ts';

export interface SuiteResult {
  findings: Finding[];
  notices: Notice[];
}

/** `git status` on a very large tree with a cold cache needs longer than a project's own check should. */
const BUILT_IN_TIMEOUT = 20 * SECOND;
const PROJECT_TIMEOUT = 5 * SECOND;
const MAX_ITEMS = 100;
export const INCIDENT_LEAD = ' The incident behind this check: ';

export function unknownFinding(check: string, causes: string[], remedy: string): Finding {
  return {
    check,
    count: causes.length,
    unknown: true,
    summary: 'unknown, the check could not run',
    items: causes,
    remedy,
  };
}

export function isMachineWide(configured: ConfiguredCheck): boolean {
  return CHECKS[kindToRun(configured)].machineWide?.(configured.settings) ?? false;
}

async function runCheck(context: CheckContext, configured: ConfiguredCheck): Promise<SuiteResult> {
  const { name, settings } = configured;
  const kind = kindToRun(configured);
  const timeout = settings.timeout || (BUILT_IN.includes(kind) ? BUILT_IN_TIMEOUT : PROJECT_TIMEOUT);
  const machineWide = isMachineWide(configured) || undefined;
  try {
    const { finding, notices = [] }: Outcome = await withDeadline(
      CHECKS[kind].run(context, { ...settings, timeout }),
      timeout,
      () => {
        throw new Error(`timed out after ${formatDuration(timeout)}`);
      },
    );
    const items = finding?.items.slice(0, MAX_ITEMS).map((item) => plain(item, 1000)) ?? [];
    const keys = (finding?.keys?.length ?? 0) <= MAX_ITEMS ? finding?.keys : undefined;
    // The incident goes with the remedy, which stays private. Items can be published.
    const incident = settings.incident ? `${INCIDENT_LEAD}${quoted(settings.incident, 300)}.` : '';
    return {
      findings: finding
        ? [{ ...finding, check: name, items, keys, remedy: finding.remedy + incident, machineWide }]
        : [],
      notices: notices.map((notice) => ({ ...notice, check: name })),
    };
  } catch (error) {
    const finding = unknownFinding(name, [plain(messageOf(error), 300)], 'Mend the cause, or tell the user.');
    return { findings: [{ ...finding, machineWide }], notices: [] };
  }
}

/** Runs the checks side by side, leaving out the machine-wide ones named in `done`. What is known comes first. */
export async function runSuite(context: CheckContext, config: Config, done: Set<string>): Promise<SuiteResult> {
  const checks = config.checks.filter((configured) => !(isMachineWide(configured) && done.has(configured.name)));
  // A project's own checks stand for its incidents, so they rank with the built-in ones that cost the most.
  const rank = ({ kind }: ConfiguredCheck): number =>
    BUILT_IN.includes(kind) ? BUILT_IN.indexOf(kind) : BUILT_IN.indexOf('uncommitted') - 0.5;
  const results = await Promise.all(
    checks.toSorted((a, b) => rank(a) - rank(b)).map((configured) => runCheck(context, configured)),
  );
  const findings = results.flatMap((result) => result.findings);
  const notices = results.flatMap((result) => result.notices);

  if (config.problems.length > 0) {
    findings.push({
      ...unknownFinding(CONFIG_CHECK, config.problems.slice(0, MAX_ITEMS), 'Correct the file named, or tell the user.'),
      summary: 'unknown, the settings are wrong',
    });
  }
  if (config.ignored.length > 0) {
    const summary = `${config.ignored.join(', ')} in ${CONFIG_FILE} has no effect: it is read from your own git config alone`;
    notices.push({ check: CONFIG_CHECK, count: config.ignored.length, summary });
  }
  return { findings: findings.toSorted((a, b) => Number(a.unknown ?? false) - Number(b.unknown ?? false)), notices };
}
