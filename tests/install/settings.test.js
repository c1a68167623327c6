import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { gateCommands, NO_ORIGINAL, originalOf, withGate, withoutGate } from '../../lib/install/agents/settings.ts';

const hook = (event, command = `sh "$g/gate-hook" ${event}`) => ({ event, command, item: { hooks: [{ command }] } });
const WANTED = { hooks: [hook('Start'), hook('Stop')], allow: ['Bash(git gate end)'] };
const add = (text, wanted = WANTED) => withGate(text, wanted, originalOf(text));

const gap = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom('', ' ', '\n', '\n  ', '\r\n\t', '\n\n', '  \n    ') },
  fc.constantFrom(' // a note, "quoted" }\n', '/* ], */', '\r\n// one\r\n// two \r\n', ' /* a\nb */ '),
);
const padded = (text) => fc.tuple(gap, text, gap).map((parts) => parts.join(''));
const container = (open, close, children) =>
  fc
    .tuple(children, fc.boolean(), gap)
    .map(([all, comma, last]) => open + all.join(',') + (comma && all.length > 0 ? ',' : '') + last + close);
const array = (item) => container('[', ']', fc.array(padded(item), { maxLength: 2 }));
const object = (members) =>
  container(
    '{',
    '}',
    fc
      .shuffledSubarray(Object.entries(members))
      .chain((chosen) =>
        fc.tuple(...chosen.map(([name, value]) => padded(padded(value).map((text) => `"${name}":${text}`)))),
      ),
  );
const scalar = fc.constantFrom('1.0', 'null', '"é // \\u00e9"', '"{"');
const groups = array(object({ matcher: scalar, hooks: array(object({ command: scalar })) }));
const settings = fc
  .tuple(
    fc.constantFrom('', '\ufeff'),
    padded(
      object({
        model: scalar,
        hooks: object({ Stop: groups, Other: groups }),
        permissions: object({ allow: array(fc.constantFrom('"Read"', '"Bash(git gate end)"')), deny: array(scalar) }),
      }),
    ),
  )
  .map((parts) => parts.join(''));

const read = (text) => {
  const errors = [];
  const value = parse(text.trim(), errors, { allowTrailingComma: true });
  assert.equal(errors, [], text);
  return JSON.parse(JSON.stringify(value));
};

test('any layout takes the hooks once, keeps its settings, and comes back byte for byte', () => {
  const property = fc.property(settings, (text) => {
    const wired = add(text);
    const { hooks = {}, permissions = {}, ...rest } = read(text);
    const allow = permissions.allow ?? [];
    assert.equal(read(wired), {
      ...rest,
      hooks: { ...hooks, Start: [hook('Start').item], Stop: [...(hooks.Stop ?? []), hook('Stop').item] },
      permissions: { ...permissions, allow: allow.includes(WANTED.allow[0]) ? allow : [...allow, ...WANTED.allow] },
    });
    assert.is(withGate(wired, WANTED, originalOf(text)), wired);
    assert.is(withoutGate(wired, undefined, originalOf(text)), text);
  });
  fc.assert(property, { seed: 6, numRuns: Number(process.env.FUZZ_RUNS ?? 400) });
});

test('without a record of the original, the hooks still come out and the rest still parses', () => {
  const property = fc.property(settings, (text) => {
    const rest = withoutGate(add(text), undefined, NO_ORIGINAL) ?? '{}';
    assert.is(gateCommands(rest).size, 0);
    assert.equal(read(rest).hooks?.Other, read(text).hooks?.Other);
    assert.equal(rest.match(/\/\*|\/\/ \w/g), text.match(/\/\*|\/\/ \w/g));
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 200) });
});

test('damaged text is either edited reversibly or refused with its line', () => {
  const damage = fc.constantFrom('', '"', '{', ']', ',', '\\', '/*', '\0', '\u00a0', '\u2028');
  const property = fc.property(settings, fc.nat(), damage, (text, place, junk) => {
    const at = place % text.length;
    const damaged = text.slice(0, at) + junk + text.slice(at + 1);
    let wired;
    try {
      wired = add(damaged);
    } catch (error) {
      return assert.match(error.message, /^line \d+/);
    }
    assert.is(withoutGate(wired, undefined, originalOf(damaged)), damaged);
  });
  fc.assert(property, { seed: 8, numRuns: Number(process.env.FUZZ_RUNS ?? 400) });
});

test("new lines follow the file's own indent and line ends", () => {
  const wired = add('{\r\n\t"model": "x" // mine\r\n}\r\n', { hooks: [], allow: ['Read'] });
  assert.is(
    wired,
    '{\r\n\t"model": "x", // mine\r\n\t"permissions": {\r\n\t\t"allow": [\r\n\t\t\t"Read"\r\n\t\t]\r\n\t}\r\n}\r\n',
  );
});

test("the user's hook in the gate's group, and settings added later, stay", () => {
  const edited = JSON.parse(add(''));
  edited.hooks.Stop[0].hooks.push({ command: 'mine' });
  edited.permissions.allow.push('Read');
  assert.equal(JSON.parse(withoutGate(JSON.stringify(edited), undefined, NO_ORIGINAL)), {
    hooks: { Stop: [{ hooks: [{ command: 'mine' }] }] },
    permissions: { allow: ['Read'] },
  });
});

test('an old command is replaced where it stands', () => {
  const old = { hooks: { Stop: [{ hooks: [{ command: 'old "$g/gate-hook"', timeout: 99 }] }, { hooks: [] }] } };
  const { Stop } = JSON.parse(add(JSON.stringify(old))).hooks;
  assert.equal(Stop, [{ hooks: [{ command: hook('Stop').command, timeout: 99 }] }, { hooks: [] }]);
});

test('of two members with one name, the one that agents read gets the hooks', () => {
  const text = '{"hooks": {"Stop": []}, "hooks": {}}';
  assert.is(JSON.parse(add(text)).hooks.Stop.length, 1);
  assert.is(withoutGate(add(text), undefined, originalOf(text)), text);
});

test('a wrong type and endless nesting are refused with the line', () => {
  assert.throws(() => add('{\n"hooks": []}'), /line 2: "hooks" should be an object/);
  assert.throws(() => add('[]'), /line 1 should open a JSON object/);
  assert.throws(() => add('['.repeat(100_000)), /nested over 100 deep/);
});

test.run();
