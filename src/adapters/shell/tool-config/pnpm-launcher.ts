import { accessSync, constants, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { foldersDown } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { tryOr } from "../../base/files/file-failures.js";
import { isProgram } from "../../base/process/find-program.js";
import type { OwnFiles } from "./own-files.js";

/**
 * pnpm records its store in node_modules, and refuses to go on with another. The user's store can't be shared, since
 * their global programs are hard links into it. So this names our store while pnpm installs, and theirs afterwards.
 */
const LAUNCHER = String.raw`#!/bin/sh
IFS=:
for folder in $PATH; do
  pnpm=$folder/pnpm
  [ -f "$pnpm" ] && [ -x "$pnpm" ] && ! [ "$pnpm" -ef "$0" ] && break
  pnpm=
done
unset IFS
[ -n "$pnpm" ] || { echo "pnpm: command not found" >&2; exit 127; }

installs= start=. previous=
for word; do
  case $previous in -C | --dir) start=$word ;; esac
  case $word in
    run | exec | dlx | --) [ -n "$installs" ] || break ;;
    add | i | install | it | install-test | rm | remove | un | uninstall | up | update | upgrade) installs=1 ;;
    dedupe | prune | fetch | link | unlink | rb | rebuild | approve-builds | patch*) installs=1 ;;
    --dir=*) start=$(printf %s "$word" | cut -d= -f2-) ;;
  esac
  previous=$word
done
[ -n "$installs" ] || exec "$pnpm" "$@"

ours=$PNPM_HOME/store
record() (
  cd "$start" 2>/dev/null || exit
  until [ -f node_modules/.modules.yaml ] || [ "$PWD" = / ]; do cd ..; done
  [ -w node_modules/.modules.yaml ] && echo "$PWD/node_modules/.modules.yaml"
)
recorded_store() {
  file=$(record) && sed -n 's|^ *"*storeDir"*: *["'\'']*\(.*\)/v[0-9][0-9]*["'\'',]*$|\1|p' "$file"
}
name_store() {
  old=$(recorded_store) && [ -n "$old" ] && file=$(record) || return
  text=$(old=$old new=$1 awk '/storeDir/ && (at = index($0, ENVIRON["old"] "/v")) {
    $0 = substr($0, 1, at - 1) ENVIRON["new"] substr($0, at + length(ENVIRON["old"]))
  } 1' "$file") && printf '%s\n' "$text" >"$file"
}

theirs=$(recorded_store)
if [ -z "$theirs" ] || [ "$theirs" = "$ours" ]; then
  theirs=$("$pnpm" config get store-dir 2>/dev/null)
  case $theirs in
    "$ours") theirs=$INDUSAGI_PNPM_STORE ;;
    /*) ;;
    "~/"*) theirs=$HOME$(printf %s "$theirs" | cut -c2-) ;;
    *) theirs=$INDUSAGI_PNPM_STORE ;;
  esac
fi
trap 'name_store "$theirs"' EXIT
trap 'exit 143' HUP INT TERM
name_store "$ours"
npm_config_store_dir=$ours pnpm_config_store_dir=$ours "$pnpm" "$@"
`;

/** Puts the launcher before the user's pnpm, if they have one. */
export function pnpmEnvironment(env: Environment, home: string, folder: string, readOnly: OwnFiles): Environment {
  const path = env.PATH ?? "";
  if (!path.split(":").some((entry) => isProgram(join(entry, "pnpm")))) return {};
  const launcher = readOnly.write("bin/pnpm", LAUNCHER, 0o700);
  return { PATH: `${dirname(launcher)}:${path}`, INDUSAGI_PNPM_STORE: defaultStore(env, home, folder) };
}

/** The store that pnpm would choose outside: in its home, or else as high as it can write on the project's disk. */
function defaultStore(env: Environment, home: string, folder: string): string {
  const data = env.XDG_DATA_HOME || join(home, process.platform === "darwin" ? "Library" : ".local/share");
  const pnpmHome = env.PNPM_HOME || join(data, "pnpm");
  const diskOf = (path: string) => tryOr(undefined, () => statSync(path, { throwIfNoEntry: false })?.dev);
  const disk = diskOf(folder);
  const isWritable = (path: string) => tryOr(false, () => accessSync(path, constants.W_OK) === undefined);
  const isOnHomeDisk = disk === (diskOf(pnpmHome) ?? diskOf(home));
  const top = isOnHomeDisk
    ? folder
    : foldersDown("/", folder).find((path) => diskOf(path) === disk && isWritable(path));
  return top && top !== folder ? join(top, ".pnpm-store") : join(pnpmHome, "store");
}
