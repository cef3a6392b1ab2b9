// The Unix sockets that a sandbox hides.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { foldersDown, isInside } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { tryOr } from "../../base/files/file-failures.js";
import { realPaths } from "../../base/files/real-path.js";
import { IDENTITY_SOCKETS, type Rule, rulesFor } from "./rules.js";

export const SYSTEM_SOCKETS = [
  "/var/run/docker.sock",
  "/run/containerd",
  "/run/podman",
  "/run/dbus",
  "/run/systemd/private",
  "/run/snapd.socket",
  "/run/libvirt",
  "/run/screen",
  "/run/WSL",
  "/tmp/.X11-unix",
];
/** A name that is looked up reaches a name server, so it can carry data out. */
export const RESOLVER_SOCKET = "/run/systemd/resolve/io.systemd.Resolve";
const HOME_SOCKETS = [
  ".docker/run",
  ".docker/desktop",
  ".colima",
  ".orbstack/run",
  "Library/Containers/com.docker.docker",
];
const SOCKET_VARIABLES = [
  "SSH_AUTH_SOCK",
  "DOCKER_HOST",
  "DBUS_SESSION_BUS_ADDRESS",
  "TMUX",
  "NVIM",
  "KITTY_LISTEN_ON",
  "VSCODE_IPC_HOOK_CLI",
  "VSCODE_GIT_IPC_HANDLE",
];

export function isSocket(path: string): boolean {
  return tryOr(false, () => statSync(path).isSocket());
}

/** The paths of every program's Unix sockets, such as a database's. */
export function boundSockets(): string[] {
  const table = tryOr("", () => readFileSync("/proc/net/unix", "utf8"));
  const paths = new Set(Array.from(table.matchAll(/ \d+ (\/.*)$/gm), ([, path = ""]) => path));
  return [...paths].filter((path) => !IDENTITY_SOCKETS.test(path) && isSocket(path)).sort();
}

/** Hides the Unix sockets through which a command could have something run, or signed, outside the sandbox. */
export function socketGuards(env: Environment, home: string): Rule[] {
  const uid = process.getuid?.();
  const runtime = realPaths([`/run/user/${uid}`]);
  const sockets = realPaths([
    ...SYSTEM_SOCKETS,
    ...HOME_SOCKETS.map((path) => join(home, path)),
    ...SOCKET_VARIABLES.map((name) => env[name]?.match(/^(?:unix:(?:\/\/|path=)?)?(\/[^,]+)/)?.[1]),
    `${env.TMUX_TMPDIR || "/tmp"}/tmux-${uid}`,
  ]);
  // Version managers such as fnm keep a part of PATH in the runtime folder.
  const onPath = (env.PATH ?? "")
    .split(":")
    .flatMap((entry) => runtime.filter((folder) => isInside(entry, folder)).map((top) => foldersDown(top, entry)[1]));
  return [...rulesFor([...runtime, ...sockets], "none", "guard"), ...rulesFor(realPaths(onPath), "read", "guard")];
}
