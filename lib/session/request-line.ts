import { randomId } from '../host/hash.ts';
import { MINUTE } from '../host/units.ts';
import type { Declaration, Session, Verification } from '../store/schemas.ts';
import { MANUAL } from './find-session.ts';
import { mayRunGate } from './gate-command.ts';

// In a sandbox that cannot write to .git, `declare` and `end` print a line, and the post-tool hook does the work.

export const REQUEST_PREFIX = 'git-gate-request:';
const VALID_FOR = 10 * MINUTE;

export interface Request {
  id: string;
  at: number;
  secret: string;
  /** Absent for `end`. */
  draft?: Pick<Declaration, 'proposal' | 'note' | 'waker'>;
  /** Where it was declared, and what the nudge and `gate.verify` said there. */
  root?: string;
  advice?: string;
  verification?: Verification;
}

/** A run with no hooks and a session started by hand have nobody to serve a request. */
export function hasHooks({ id, run, agent }: Session): boolean {
  return id !== run && agent !== MANUAL;
}

export function requestText(
  { secret }: Session,
  wanted?: Pick<Request, 'draft' | 'root' | 'advice' | 'verification'>,
): string {
  const request: Request = { id: randomId(), at: Date.now(), secret, ...wanted };
  return [
    REQUEST_PREFIX + Buffer.from(JSON.stringify(request)).toString('base64url'),
    "The gate cannot do this from a sandbox, so its hook reads the line above from this command's output and answers next.",
  ].join('\n');
}

/**
 * The requests in a command's output that are this session's, fresh and from a command that ran the
 * gate. So the same line in a file that the agent reads, or in another session, asks for nothing.
 */
export function requestsIn(session: Session, command: string, output: string): Request[] {
  const lines = [...output.matchAll(new RegExp(`${REQUEST_PREFIX}([\\w-]+)`, 'g'))];
  return lines.flatMap(([, encoded = '']) => {
    try {
      const request = JSON.parse(Buffer.from(encoded, 'base64url').toString()) as Request;
      const isOurs = request.secret === session.secret;
      return isOurs && Date.now() - request.at < VALID_FOR && mayRunGate(command, request.draft ? 'declare' : 'end')
        ? [request]
        : [];
    } catch {
      return [];
    }
  });
}
