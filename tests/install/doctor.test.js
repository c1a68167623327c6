import { chmodSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FILES, fire, payload } from '../agents/hooks.js';
import { Repo } from '../helpers/repo.js';
import { inWorld } from '../helpers/world.js';

const problems = (repo) =>
  repo
    .json('doctor')
    .diagnoses.filter(({ fix }) => fix)
    .map(({ subject, finding, fix }) => `${subject}: ${finding} => ${fix}`)
    .join('\n');

const editJson = (repo, name, change) => {
  const settings = JSON.parse(repo.read(name));
  change(settings);
  repo.write({ [name]: JSON.stringify(settings) });
};
const subdirectory = (repo) => {
  repo.write({ 'sub/file': '' });
  return new Repo(repo.world, repo.path('sub'));
};

const edit = (repo, name, from, to = '') => repo.write({ [name]: repo.read(name).replace(from, to) });
const trustAll = (repo, home) =>
  home.write({
    '.codex/config.toml': `[projects."${repo.dir}"]\ntrust_level = "trusted"\n`,
    '.gemini/trustedFolders.json': JSON.stringify({ [repo.world.dir]: 'TRUST_FOLDER' }),
    '.copilot/config.json': JSON.stringify({ trustedFolders: [repo.world.dir] }),
  });
const unhookedWorktree = (repo) => void repo.with({ GIT_GATE: '0' }).worktree('later');
const commitOwnSettings = (agent) => (repo) => {
  repo.gate('uninstall');
  repo.commit({ [FILES[agent]]: '{}' });
};
const inPlainEnvironment = (repo) => repo;

/**
 * The agent, what is done to its setup, what doctor must then say, and the part of its fix that is not a command.
 * Either function may return another place to look from.
 */
const CASES = {
  'hooks that are turned off': [
    [
      'claude',
      (_, home) => home.write({ '.claude/settings.json': '{"disableAllHooks":true}' }),
      /Remove disableAllHooks from \S+home\/.claude\/settings.json/,
      (_, home) => edit(home, '.claude/settings.json', '"disableAllHooks":true'),
    ],
    [
      'codex',
      (repo) => repo.write({ '.codex/config.toml': '[features]\nhooks = false\n' }),
      /Remove `hooks = false`/,
      (repo) => edit(repo, '.codex/config.toml', 'hooks = false'),
    ],
    [
      'gemini',
      (_, home) => home.write({ '.gemini/settings.json': '{"hooksConfig":{"enabled":false}}' }),
      /turned off => Remove hooksConfig.enabled/,
      (_, home) => edit(home, '.gemini/settings.json', '"enabled":false'),
    ],
    [
      'gemini',
      (_, home) => home.write({ '.gemini/settings.json': '{"hooksConfig":{"disabled":["git-gate"]}}' }),
      /out of hooksConfig.disabled/,
      (_, home) => edit(home, '.gemini/settings.json', '"git-gate"'),
    ],
    [
      'copilot',
      (_, home) => home.write({ '.copilot/settings.json': '{"disableAllHooks":true}' }),
      /Remove disableAllHooks/,
      (_, home) => edit(home, '.copilot/settings.json', '"disableAllHooks":true'),
    ],
    ['opencode', (repo) => repo.with({ OPENCODE_PURE: '1' }), /OPENCODE_PURE.*Unset/, inPlainEnvironment],
    ['claude', (repo) => repo.with({ GIT_GATE: '0' }), /GIT_GATE=0.*Unset/, inPlainEnvironment],
  ],
  'a folder that is not trusted': [
    ['codex', (_, home) => rmSync(home.path('.codex'), { recursive: true }), /folder is not trusted/, trustAll],
    [
      'gemini',
      (repo, home) =>
        editJson(home, '.gemini/trustedFolders.json', (all) => Object.assign(all, { [repo.dir]: 'DO_NOT_TRUST' })),
      /folder is not trusted/,
      trustAll,
    ],
    ['copilot', (_, home) => home.write({ '.copilot/config.json': '{}' }), /folder is not trusted/, trustAll],
  ],
  'a file that the agent drops whole': [
    [
      'codex',
      (repo) => editJson(repo, FILES.codex, (all) => Object.assign(all, { $schema: '' })),
      /"\$schema" disables/,
      (repo) => editJson(repo, FILES.codex, (all) => delete all.$schema),
    ],
    [
      'claude',
      (repo) => edit(repo, FILES.claude, /^/, '// mine\n'),
      /has comments/,
      (repo) => edit(repo, FILES.claude, '// mine'),
    ],
    [
      'copilot',
      (repo) => edit(repo, FILES.copilot, /^/, '\ufeff'),
      /byte-order mark/,
      (repo) => edit(repo, FILES.copilot, '\ufeff'),
    ],
    [
      'cursor',
      (repo) => edit(repo, FILES.cursor, /$/, ']'),
      /line \d+ is not valid JSON/,
      (repo) => edit(repo, FILES.cursor, /]$/),
    ],
  ],
  'an entry that was changed or lost': [
    ['claude', (repo) => editJson(repo, FILES.claude, ({ hooks }) => delete hooks.Stop), /lacks some hooks.*init/],
    [
      'claude',
      (repo) => editJson(repo, FILES.claude, ({ hooks }) => Object.assign(hooks.Stop[0].hooks[0], { async: true })),
      /holds back Stop/,
      (repo) => editJson(repo, FILES.claude, ({ hooks }) => delete hooks.Stop),
    ],
    [
      'gemini',
      (repo) =>
        editJson(repo, FILES.gemini, ({ hooks }) => Object.assign(hooks.AfterAgent[0].hooks[0], { timeout: 60 })),
      /holds back AfterAgent/,
      (repo) => editJson(repo, FILES.gemini, ({ hooks }) => delete hooks.AfterAgent),
    ],
    ['opencode', (repo) => rmSync(repo.path(FILES.opencode)), /do not reach .*init --agent opencode/],
  ],
  'a settings file that is committed': [
    ['codex', commitOwnSettings('codex'), /none is set up.*--agent codex --user/],
    ['gemini', commitOwnSettings('gemini'), /none is set up.*--agent gemini --user/],
    [
      'gemini',
      (repo) => {
        const side = repo.worktree('side');
        side.write({ [FILES.gemini]: '{}' });
        side.git('add', '--force', FILES.gemini);
      },
      /do not reach \S+side.*--user/,
    ],
    [
      'gemini',
      (repo) => {
        const side = repo.worktree('side');
        editJson(side, FILES.gemini, ({ hooks }) => delete hooks.AfterAgent);
        side.git('add', '--force', FILES.gemini);
      },
      /lacks some hooks.*git -C \S+side gate init --agent gemini --shared/,
    ],
  ],
  'a place that the hooks do not reach': [
    ['codex', unhookedWorktree, /do not reach \S+later/],
    ['gemini', subdirectory, /subdirectory.*--user/],
    [
      'claude',
      (repo) => {
        repo.gate('init', '--agent', 'claude', '--shared');
        rmSync(repo.path(FILES.claude));
        unhookedWorktree(repo);
        return subdirectory(repo);
      },
      /do not reach \S+later[\s\S]*subdirectory/,
    ],
  ],
  'a launcher that is gone or leads nowhere': [
    ['claude', (repo) => rmSync(repo.path('.git/gate-hook')), /gate-hook is missing/],
    ['claude', (repo) => edit(repo, '.git/gate-hook', /^cli=.*/m, 'cli=/gone'), /cannot start/],
  ],
  "git's hooks and refspecs": [
    ['claude', (repo) => rmSync(repo.path('.git/hooks/pre-push')), /pre-push: not installed/],
    ['claude', (repo) => void repo.git('remote', 'add', 'origin', repo.dir), /leaves out its ledger/],
    [
      'claude',
      (repo) => {
        repo.git('remote', 'add', 'origin', repo.dir);
        repo.gate('init', '--agent', 'claude');
        repo.git('config', 'remote.origin.push', 'refs/notes/*');
      },
      /refspec for all notes/,
    ],
    [
      'claude',
      (repo) => void repo.git('config', 'core.hooksPath', 'hooks'),
      /another tool owns this hook/,
      (repo, _, said) => {
        for (const [, path, line] of said.matchAll(/make (\S+) an executable sh script with this line:\n(.*)/g)) {
          repo.write({ [relative(repo.dir, path)]: `#!/bin/sh\n${line}\n` });
          chmodSync(path, 0o755);
        }
        repo.git('checkout', '-q', '-b', 'other');
        assert.match(repo.gate('doctor').stdout, /post-checkout\n.*last fired/);
      },
    ],
  ],
  'a shell that prints before the reply': [
    [
      'gemini',
      (repo, home) => {
        home.write({ banner: 'echo Welcome\n' });
        return repo.with({ BASH_ENV: home.path('banner') });
      },
      /prints "Welcome"/,
      (_, home) => home.write({ banner: 'case $- in *i*) echo Welcome ;; esac\n' }),
    ],
  ],
  'a bad setting and a swallowed error': [
    [
      'claude',
      (repo) => repo.write({ '.gitgate': '[gate]\nbsae = main\n' }),
      /config: .*\.gitgate: unknown key gate.bsae/,
      (repo) => edit(repo, '.gitgate', 'bsae', 'base'),
    ],
    [
      'claude',
      (repo) => repo.write({ '.gitgate': '[gate]\nbase = mian\n' }),
      /gate.base is mian/,
      (repo) => edit(repo, '.gitgate', 'mian', 'main'),
    ],
    ['claude', (repo) => repo.write({ '.gitgate': '[gate]\ngovern\ngovern\n' }), /gate.govern in .gitgate is ignored/],
    ['claude', (repo) => void repo.git('config', 'core.bare', 'true'), /core.bare is true/],
    ['claude', (repo) => void fire(repo, 'claude', 'Stop', '{oops'), /errors: .*claude Stop: the payload is not JSON/],
  ],
};

/** Set up and trusted, but for Codex's trust in each hook, which only the real one is asked about. */
function setUp(world, agent) {
  const [repo, home] = [world.repo(), new Repo(world, world.home)];
  trustAll(repo, home);
  repo.gate('init', '--agent', agent);
  return { repo, home };
}

for (const [title, cases] of Object.entries(CASES)) {
  test(`doctor catches ${title}, and its fix mends it`, async () => {
    for (const [agent, spoil, expected, byHand] of cases) {
      await inWorld((world) => {
        const { repo, home } = setUp(world, agent);
        const spoilt = spoil(repo, home) ?? repo;
        const said = problems(spoilt);
        assert.match(said, expected);
        const place = byHand?.(repo, home, said) ?? spoilt;
        for (const command of new Set(said.match(/(?<=`)(git|rm) [^`]*(?=`)/g))) {
          const { code, stdout, stderr } = place.run('sh', ['-c', command]);
          assert.is(code, 0, `${command}: ${stdout}${stderr}`);
        }
        assert.is(problems(place).replace(/^Codex: hooks that are not trusted.*\n?/gm, ''), '', said);
      })();
    }
  });
}

test(
  'a sound setup has no problems, and shows when each hook last fired',
  inWorld((world) => {
    const { repo } = setUp(world, 'claude,gemini,copilot,cursor,opencode');
    assert.is(problems(repo), '');
    fire(repo, 'gemini', 'SessionStart', payload('gemini', 'SessionStart', repo));
    const { code, stdout } = repo.gate('doctor');
    assert.is(code, 0);
    assert.match(stdout, /Claude Code\n.*\n.*\n {2}- no hook has fired yet/);
    assert.match(stdout, /last fired: start \w+ ago, prompt never/);
    const { lastFired } = repo.json('doctor').agents.find(({ agent }) => agent === 'gemini');
    assert.equal([typeof lastFired.start, lastFired.stop], ['string', null]);
  }),
);

test(
  'Codex with a trusted folder still has hooks to trust, and a clone that is not set up fails',
  inWorld((world) => {
    assert.match(problems(setUp(world, 'codex').repo), /^Codex: hooks that are not trusted[^\n]*$/);
    const { code, stdout } = world.repo('other').gate('doctor');
    assert.is(code, 1);
    assert.match(stdout, 'Fix: Run `git gate init`');
  }),
);

test(
  'a command that awaits approval is named',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitgate': '[gate "boxes"]\ncommand = true\n' });
    assert.match(repo.gate('doctor').stdout, /boxes .* not approved.*git gate trust/);
  }),
);

test.run();
