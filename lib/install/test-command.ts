import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../host/files.ts';
import { lookUp } from './agents/look-up.ts';

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun run', 'bun.lockb': 'bun run' };

/** The command that runs a project's tests, going by the files at its top. A script that it defines comes first. */
export function testCommand(root: string): string | undefined {
  const has = (name: string): boolean => existsSync(join(root, name));
  const holds = (names: string[], pattern: RegExp): boolean =>
    names.some((name) => {
      const path = join(root, name);
      return has(name) && statSync(path).isFile() && pattern.test(readText(path) ?? '');
    });
  const script = holds(['package.json'], /"test"/) && lookUp(join(root, 'package.json'), 'scripts', 'test');
  // `npm init` writes a test script that only fails.
  if (typeof script === 'string' && !script.includes('no test specified'))
    return `${Object.entries(LOCK_FILES).find(([name]) => has(name))?.[1] ?? 'npm'} test`;

  const candidates: [boolean, string][] = [
    [holds(['GNUmakefile', 'Makefile', 'makefile'], /^test *:(?!=)/m), 'make test'],
    [holds(['justfile', 'Justfile'], /^test\b[^\n=]*:(?!=)/m), 'just test'],
    [has('Cargo.toml'), 'cargo test'],
    [has('go.mod'), 'go test ./...'],
    [has('pytest.ini') || holds(['pyproject.toml'], /^\[tool\.pytest\b/m), has('uv.lock') ? 'uv run pytest' : 'pytest'],
    [has('gradlew'), './gradlew test'],
    [has('pom.xml'), has('mvnw') ? './mvnw test' : 'mvn test'],
    [has('mix.exs'), 'mix test'],
  ];
  return candidates.find(([applies]) => applies)?.[1];
}
