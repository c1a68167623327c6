import * as v from 'valibot';
import { type ExecResult, execTethered } from './exec.ts';
import { formatDuration, MINUTE } from './units.ts';

// Docker and Podman, through their own commands, so that the user's contexts and settings apply.

export const ENGINES = ['docker', 'podman'] as const;
export type Engine = (typeof ENGINES)[number];

export interface Container {
  engine: Engine;
  id: string;
  name: string;
  image: string;
  createdAt: number;
  startedAt: number;
  /** When it last stopped, before it was started again. */
  stoppedAt: number;
  /** The engine has restarted it by itself. */
  hasRestarted: boolean;
  /** It was run with `--rm`, so the engine removes it when it stops. */
  isThrowaway: boolean;
  /** Its compose project's directory, and the host's side of its mounts. */
  paths: string[];
  /** The pid of the process with which Podman watches it. */
  monitor?: number;
}

const time = v.optional(v.pipe(v.string(), v.transform(Date.parse)), '');

const Inspected = v.array(
  v.object({
    Id: v.pipe(v.string(), v.regex(/^[\da-f]{12,}$/)),
    Name: v.string(),
    Created: time,
    RestartCount: v.optional(v.number(), 0),
    State: v.object({ Running: v.boolean(), StartedAt: time, FinishedAt: time, ConmonPid: v.optional(v.number()) }),
    Config: v.object({ Image: v.optional(v.string(), ''), Labels: v.nullish(v.record(v.string(), v.string()), {}) }),
    HostConfig: v.object({ AutoRemove: v.optional(v.boolean(), false) }),
    Mounts: v.nullish(v.array(v.object({ Source: v.optional(v.string(), '') })), []),
  }),
);

function containerOf(engine: Engine, inspected: v.InferOutput<typeof Inspected>[number]): Container {
  const { Id, Name, Created, RestartCount, State, Config, HostConfig, Mounts } = inspected;
  // Docker Desktop shows the host's paths under a prefix.
  const mounts = Mounts.map(({ Source }) => Source.replace(/^\/host_mnt(?=\/)/, ''));
  return {
    ...{ engine, id: Id, name: Name.replace(/^\//, ''), image: Config.Image, monitor: State.ConmonPid },
    ...{ createdAt: Created, startedAt: State.StartedAt, stoppedAt: State.FinishedAt },
    hasRestarted: RestartCount > 0,
    isThrowaway: HostConfig.AutoRemove,
    paths: [Config.Labels['com.docker.compose.project.working_dir'] ?? [], mounts].flat(),
  };
}

function ask(engine: Engine, args: string[], env: NodeJS.ProcessEnv, timeout: number): Promise<ExecResult> {
  return execTethered(engine, args, { cwd: '/', env, timeout }).catch(() => {
    throw new Error(`${engine} did not answer within ${formatDuration(timeout)}`);
  });
}

/** An engine that is stopped or not installed has none. Throws if it hangs. */
export async function runningContainers(engine: Engine, env: NodeJS.ProcessEnv, timeout: number): Promise<Container[]> {
  const listed = await ask(engine, ['ps', '--quiet', '--no-trunc'], env, timeout);
  const ids = listed.code === 0 ? listed.stdout.toString().match(/^[\da-f]{12,}$/gm) : null;
  if (!ids) return [];
  // It exits 1 if one of them has gone meanwhile, and prints the others all the same.
  const { stdout } = await ask(engine, ['container', 'inspect', ...ids], env, timeout);
  const inspected = v.safeParse(v.pipe(v.string(), v.parseJson(), Inspected), stdout.toString());
  if (!inspected.success) throw new Error(`\`${engine} container inspect\` gave an answer that cannot be read`);
  return inspected.output.filter(({ State }) => State.Running).map((one) => containerOf(engine, one));
}

/** Waits as long as the container's own settings say. Resolves to why it could not be stopped, if so. */
export async function stopContainer({ engine, id }: Container, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { code, stderr } = await ask(engine, ['stop', id], env, 2 * MINUTE).catch((error: Error) => ({
    code: 1,
    stderr: error.message,
  }));
  return code === 0 ? undefined : stderr.trim() || `${engine} exited with ${code}`;
}
