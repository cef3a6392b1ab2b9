import type { SimpleCommand, Word } from "../../../ports/command-parser.js";
import { byProgram, names, tableName } from "./arguments.js";
import { globalOptions, hasSubcommands } from "./plain-words.js";

/** Programs that run whatever they are given, or that destroy or send out what they are given. */
const NO_PREFIX = names(`eval source . exec command builtin trap alias let env sudo doas su pkexec runuser chroot xargs
  parallel find fd fdfind watch flock time timeout nice nohup setsid stdbuf ionice taskset strace ltrace gdb script
  unshare nsenter busybox cross-env dotenv xvfb-run concurrently awk gawk mawk sed gsed vi vim nvim emacs tmux screen
  rm rmdir shred dd mv truncate chmod chown chgrp mkfs kill pkill killall ssh scp sftp rsync nc ncat netcat socat`);

const INTERPRETERS = names(`sh bash dash ash zsh ksh fish python pypy node nodejs tsx ts-node ruby perl php lua Rscript
  osascript pwsh java`);
const LAUNCHERS = names("npx pnpx bunx uvx");

/** Subcommands that run a program or a script, whose name has to be part of the prefix. */
const RUNNERS = byProgram({
  "npm pnpm yarn bun": names("run run-script exec x dlx"),
  "uv poetry pdm hatch pipx deno conda rustup": names("run task"),
  bundle: names("exec"),
});

/** Subcommands that only group further ones. */
const GROUPS = byProgram({
  git: names("stash remote worktree submodule lfs bisect"),
  "docker podman": names("compose buildx image container volume network system"),
  go: names("mod tool"),
  uv: names("pip tool python"),
  kubectl: names("rollout config"),
  yarn: names("npm"),
});
const ALL_GROUPED = names("gh glab aws gcloud az");

/** Prefixes that would still allow any program. */
const OPEN_ENDED = /^(git (config|submodule foreach|bisect run)|(bun|deno) eval|uv tool run|yarn (node|workspaces?))$/;

const NAME = /^[\w@][\w@:./+-]*$/;
const PATH = /^[\w@./~][\w@:./+-]*$/;

/** The prefix to offer as a rule. Undefined where any prefix would allow too much. */
export function prefixOf({ words }: SimpleCommand): string | undefined {
  const prefix = prefixWords(words)?.join(" ");
  return prefix === undefined || OPEN_ENDED.test(prefix) ? undefined : prefix;
}

function prefixWords(words: readonly Word[]): readonly string[] | undefined {
  const [program, first, second] = words;
  const name = tableName(program);
  if (program === undefined || !PATH.test(program) || NO_PREFIX.includes(name)) return undefined;
  if (LAUNCHERS.includes(name)) return followedByCommand([program], words.slice(1));
  if (INTERPRETERS.includes(name)) {
    if (first === "-m" || first === "-jar") return second && NAME.test(second) ? [program, first, second] : undefined;
    if (first === "--test") return [program, first];
    return first && PATH.test(first) && !first.startsWith("/dev/") ? [program, first] : undefined;
  }
  return hasSubcommands(program) ? withSubcommand(program, globalOptions(words).operands) : [program];
}

function withSubcommand(program: string, [subcommand, ...rest]: readonly Word[]): readonly string[] | undefined {
  const name = tableName(program);
  if (subcommand === undefined || !NAME.test(subcommand)) return undefined;
  if (RUNNERS.get(name)?.includes(subcommand)) return followedByCommand([program, subcommand], rest);
  const isGroup = ALL_GROUPED.includes(name) || GROUPS.get(name)?.includes(subcommand);
  if (!isGroup) return [program, subcommand];
  const [verb] = rest;
  return verb && NAME.test(verb) ? [program, subcommand, verb] : undefined;
}

function followedByCommand(start: readonly string[], command: readonly Word[]): readonly string[] | undefined {
  // The cut bounds the depth of launchers that launch launchers.
  const inner = prefixWords(command.slice(0, 8));
  return inner && [...start, ...inner];
}
