import { SECOND } from '../host/units.ts';
import { tryGit } from './run.ts';

export interface Credential {
  username: string;
  password: string;
}

/** What git's credential helpers hold for the URL, if anything. Nobody is prompted, and nothing is stored or erased. */
export async function storedCredential(url: URL, username?: string): Promise<Credential | undefined> {
  const named = new URL(url);
  named.username = encodeURIComponent(username ?? '');
  const { code, stdout } = await tryGit({ root: process.cwd() }, ['credential', 'fill'], {
    input: `url=${named}\n\n`,
    // An empty GIT_ASKPASS also overrules core.askPass and SSH_ASKPASS.
    env: { GIT_ASKPASS: '', GCM_INTERACTIVE: 'never' },
    timeout: 20 * SECOND,
  });
  const field = (name: string): string | undefined => new RegExp(`^${name}=(.*)$`, 'm').exec(stdout.toString())?.[1];
  const password = field('password');
  return code === 0 && password ? { username: field('username') ?? '', password } : undefined;
}
