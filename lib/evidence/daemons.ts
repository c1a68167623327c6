import type { Proc } from '../host/platform.ts';
import { lineage, platform, tableOf } from '../host/processes.ts';

/** Whoever needs one of these first starts it, and everyone after that uses it. */
const SHARED_NAME =
  /^(tmux|screen$|zellij|ssh-agent|gpg-agent|keyboxd|dirmngr|dbus-daemon|watchman|sccache|dockerd|containerd)/i;
const SHARED_COMMAND = new RegExp(
  [
    '^\\S*git[ -].*(fsmonitor--daemon|credential-cache--daemon|\\b(gc|maintenance run)\\b.* --(auto|detach))',
    '^ssh: .* \\[mux\\]',
    '^\\S*codex app-server',
    '^\\S*adb .*fork-server',
    '^\\S*emacs .*--(bg-)?daemon',
    '^bazel\\(',
    // macOS starts its own services, such as Spotlight's indexer, when a file changes.
    '^/System/',
    'org\\.gradle\\.launcher\\.daemon|KotlinCompileDaemon',
  ].join('|'),
);
const BARE_SHELL = /^-?(\S*\/)?(ba|da|fi|k|z)?sh( -[il]+| --login)*$/;

/** Whether ending it could hurt somebody other than the session that happened to start it. */
export function isShared(proc: Proc): boolean {
  const command = proc.command().slice(0, 4096);
  return SHARED_NAME.test(proc.name) || SHARED_COMMAND.test(command) || (proc.terminal && BARE_SHELL.test(command));
}

const VIRTUAL_MACHINE =
  /^(qemu-(system|kvm)|VBoxHeadless|VirtualBoxVM|vmware-vmx|firecracker|cloud-hyperviso|vfkit|krunkit|limactl|colima|gvproxy|com\.docker\.)/;

/** Whether a tree of processes is a desktop application or a virtual machine, where a person may have unsaved work. */
export function isApplication(tree: Proc[]): boolean {
  if (tree.some(({ name }) => VIRTUAL_MACHINE.test(name))) return true;
  const table = tableOf(tree);
  // A headless browser in an editor's terminal does not make the editor headless.
  const isHeadless = (proc: Proc): boolean =>
    lineage(proc, table).some((link) => / --?headless\b/.test(link.command()));
  return tree.some((proc) => !isHeadless(proc) && platform.isGraphical(proc));
}
