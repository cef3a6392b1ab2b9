import { lstatSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { foldersDown, isInside } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { tryOr } from "../../base/files/file-failures.js";
import { realPaths } from "../../base/files/real-path.js";
import { TASK_TEMP_PREFIX, type TaskTemp } from "../task-temp.js";
import type { SandboxHost } from "./backend.js";
import { layered, type Rule, ruleAt, rulesFor } from "./rules.js";

export const TEMP_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm"];
/** The most folders beside the project that stay visible. Each costs a mount. */
const MAX_SIBLINGS = 256;
const NOT_NEEDED = /^(TMPDIR|TMP|TEMP|PWD|OLDPWD|_)$/;
const MYSQL_PORT = 3306;

/** What a task's sandbox has that the lead's doesn't. */
export interface TaskLimits {
  readonly temp: TaskTemp;
  /** The user's loopback ports that it reaches. */
  readonly ports: readonly number[];
}

/** The temp folders that commands write by default. One that the user's settings name is theirs to share. */
export function sharedTempIn(rules: readonly Rule[]): string[] {
  const isDefault = (path: string) => rules.some((rule) => rule.path === path && rule.origin === "default");
  return realPaths(TEMP_FOLDERS).filter(isDefault);
}

/** Puts the task's own folders in place of the shared ones. What it needs in those stays visible, and read-only. */
export function withOwnTemp(rules: readonly Rule[], task: TaskLimits, host: SandboxHost): Rule[] {
  const needed = [
    ...rules.filter(({ access, origin }) => access !== "none" && origin !== "guard").map(({ path }) => path),
    ...pathsOfPrograms(host.env),
    ...databaseSockets(task.ports),
    ...(host.project ? [host.project] : []),
  ];
  return sharedTempIn(rules).reduce<Rule[]>(
    (soFar, shared) => {
      const backing = task.temp.backingFor(shared);
      const siblings = host.project && dirname(host.project) === shared ? foldersIn(shared) : [];
      const entries = needed.flatMap((path) => foldersDown(shared, path)[1] ?? []);
      const shown = [...new Set([...entries, ...siblings])].filter((entry) => prepareToShow(entry, backing));
      const isInSight = ({ path }: Rule) => !isInside(path, shared) || shown.some((entry) => isInside(path, entry));
      return layered([
        { path: shared, access: "write", origin: "default", backing },
        ...rulesFor(shown, "read", "default"),
        ...soFar.filter(isInSight),
      ]);
    },
    [...rules],
  );
}

/**
 * Gives an allow-list temp folders of its own. An entry that leads to a listed path is covered by an empty folder, so
 * that the rest of it stays out of sight.
 */
export function withEmptyTemp(rules: readonly Rule[], temp: TaskTemp): Rule[] {
  const isUnlisted = (path: string) => ruleAt(rules, path)?.path === "/";
  const folders = realPaths(TEMP_FOLDERS).filter(isUnlisted);
  const entries = folders.flatMap((folder) => rules.flatMap(({ path }) => foldersDown(folder, path)[1] ?? []));
  const backed = (path: string, access: Rule["access"]): Rule => ({
    path,
    access,
    origin: "default",
    backing: temp.backingFor(path),
  });
  return layered([
    ...folders.map((path) => backed(path, "write")),
    ...entries.filter(isUnlisted).map((path) => backed(path, "none")),
    ...rules,
  ]);
}

/** Our own code, and whatever the environment names, such as a toolchain on `PATH`. */
function pathsOfPrograms(env: Environment): string[] {
  const named = Object.entries(env).flatMap(([name, value = ""]) => (NOT_NEEDED.test(name) ? [] : value.split(":")));
  const paths = [process.execPath, import.meta.filename, ...named.filter((path) => path.startsWith("/"))];
  return [...paths.map((path) => join(path)), ...realPaths(paths)];
}

function databaseSockets(ports: readonly number[]): string[] {
  return ports.map((port) => (port === MYSQL_PORT ? "/tmp/mysql.sock" : `/tmp/.s.PGSQL.${port}`));
}

/** The most recently changed come first. Other tasks' folders are left out. */
function foldersIn(shared: string): string[] {
  const names = tryOr([], () => readdirSync(shared)).filter((name) => !name.startsWith(TASK_TEMP_PREFIX));
  const folders = names.flatMap((name) => {
    const stats = tryOr(undefined, () => lstatSync(join(shared, name)));
    return stats?.isDirectory() || stats?.isSymbolicLink() ? { path: join(shared, name), time: stats.mtimeMs } : [];
  });
  folders.sort((one, other) => other.time - one.time);
  return folders.slice(0, MAX_SIBLINGS).map(({ path }) => path);
}

/** Whether an entry is to be mounted. A link is copied instead, since a mount would show its target without its rules. */
function prepareToShow(entry: string, backing: string): boolean {
  const stats = tryOr(undefined, () => lstatSync(entry));
  if (!stats?.isSymbolicLink()) return stats !== undefined;
  tryOr(undefined, () => symlinkSync(readlinkSync(entry), join(backing, basename(entry))));
  return false;
}
