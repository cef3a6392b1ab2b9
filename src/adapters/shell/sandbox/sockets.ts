import { join } from "node:path";
import { foldersDown, isInside } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { realPaths } from "../../base/files/real-path.js";
import { type Rule, rulesFor } from "./rules.js";

const OF_SYSTEM = [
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
const IN_HOME = [".docker/run", ".docker/desktop", ".colima", ".orbstack/run"];
const NAMED_BY = [
  "SSH_AUTH_SOCK",
  "DOCKER_HOST",
  "DBUS_SESSION_BUS_ADDRESS",
  "TMUX",
  "NVIM",
  "KITTY_LISTEN_ON",
  "VSCODE_IPC_HOOK_CLI",
  "VSCODE_GIT_IPC_HANDLE",
];

/** Hides the Unix sockets through which a command could have something run, or signed, outside the sandbox. */
export function socketGuards(env: Environment, home: string): Rule[] {
  const uid = process.getuid?.();
  const runtime = realPaths([`/run/user/${uid}`]);
  const sockets = realPaths([
    ...OF_SYSTEM,
    ...IN_HOME.map((path) => join(home, path)),
    ...NAMED_BY.map((name) => env[name]?.match(/^(?:unix:(?:\/\/|path=)?)?(\/[^,]+)/)?.[1]),
    `${env.TMUX_TMPDIR || "/tmp"}/tmux-${uid}`,
  ]);
  // Version managers such as fnm keep a part of PATH in the runtime folder.
  const onPath = (env.PATH ?? "")
    .split(":")
    .flatMap((entry) => runtime.filter((folder) => isInside(entry, folder)).map((top) => foldersDown(top, entry)[1]));
  return [...rulesFor([...runtime, ...sockets], "none", "guard"), ...rulesFor(realPaths(onPath), "read", "guard")];
}
