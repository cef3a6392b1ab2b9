import {
  allOptions,
  byProgram,
  findOption,
  leadingOptions,
  names,
  tableName,
} from "../../domain/permissions/commands/arguments.js";
import { globalOptions } from "../../domain/permissions/commands/plain-words.js";
import { shellQuoted } from "../../domain/text/shell-quote.js";
import { LISTED, UNKNOWN } from "./unknown.js";

/** What a program starts: a command, or text for a shell. */
export type Launch = ({ readonly words: readonly string[] } | ScriptLaunch) & {
  /** Set if the launcher does nothing else that matters, and so needs no part of its own. */
  readonly isTransparent?: boolean;
  /** Set if it runs in the calling shell, whose variables it can change. */
  readonly isInSameShell?: boolean;
  /** Set if it runs on the files that the launcher finds. */
  readonly isForEachMatch?: boolean;
  /** Each `NAME=value`. */
  readonly assignments?: readonly string[];
  readonly folder?: string;
};

interface ScriptLaunch {
  readonly script: string;
  readonly parameters?: readonly string[];
}

/** `input` is the text on standard input, if the line gives it. */
type Launcher = (args: readonly string[], input: string | undefined) => readonly Launch[];

interface Syntax {
  /** The options that take a value. */
  readonly valued?: string;
  /** The number of operands before the command. */
  readonly skip?: number;
  /** The options whose value is text for a shell. */
  readonly script?: string;
  /** The options with which no command runs. */
  readonly unless?: string;
}

function runs({ valued = "", skip = 0, script = "", unless = "" }: Syntax = {}): Launcher {
  return (args) => {
    const takesValue = names(`${valued} ${script}`);
    const before = leadingOptions(args, takesValue);
    const after = skip > 0 ? leadingOptions(before.operands.slice(skip), takesValue) : before;
    const text = (findOption(before, script) ?? findOption(after, script))?.value;
    if (text !== undefined) return [{ script: text }];
    return findOption(before, unless) || after.operands.length === 0 ? [] : [{ words: after.operands }];
  };
}

function mapped(launcher: Launcher, change: (launch: Launch) => Launch): Launcher {
  return (args, input) => launcher(args, input).map(change);
}

function transparent(launcher: Launcher): Launcher {
  return mapped(launcher, (launch) => ({ ...launch, isTransparent: true }));
}

function withWords(launcher: Launcher, change: (words: readonly string[]) => Launch): Launcher {
  return mapped(launcher, (launch) => ("words" in launch ? change(launch.words) : launch));
}

/** Takes the leading `NAME=value` words for assignments. */
function assigning(words: readonly string[]): Launch & { readonly words: readonly string[] } {
  const found = words.findIndex((word) => !/^[^=\uFFFF]+=/.test(word));
  const count = found < 0 ? words.length : found;
  return { words: words.slice(count), assignments: words.slice(0, count) };
}

function env(args: readonly string[]): Launch[] {
  const parsed = leadingOptions(args, names("-u -C -S -P -a --unset --chdir --split-string --argv0"));
  const split = findOption(parsed, "-S --split-string")?.value;
  if (split !== undefined) return [{ script: `env ${split} ${parsed.operands.map(shellQuoted).join(" ")}` }];
  const launch = assigning(parsed.operands[0] === "-" ? parsed.operands.slice(1) : parsed.operands);
  const folder = findOption(parsed, "-C --chdir")?.value;
  return launch.words.length === 0 ? [] : [{ ...launch, folder, isTransparent: !findOption(parsed, "-P -a --argv0") }];
}

function time(args: readonly string[]): Launch[] {
  const { options, operands } = leadingOptions(args, names("-f -o --format --output"));
  const writesFile = options.some(({ name }) => name === "-o" || name.startsWith("--o"));
  return operands.length === 0 ? [] : [{ words: operands, isTransparent: !writesFile }];
}

const PLAIN_SHELL_OPTIONS = names("-c -e -u -x -v -l -s -o --login --norc --noprofile");

function shell(args: readonly string[], input: string | undefined): Launch[] {
  const dashed = args.map((word) => word.replace(/^\+(?=[a-zA-Z]+$)/, "-"));
  const parsed = leadingOptions(dashed, names("-o -O --rcfile --init-file"));
  const isTransparent = parsed.options.every(
    ({ name, value = "pipefail" }) => PLAIN_SHELL_OPTIONS.includes(name) && value === "pipefail",
  );
  const operands = args.slice(args.length - parsed.operands.length);
  const [first] = operands;
  if (findOption(parsed, "-c")) {
    return first === undefined ? [] : [{ script: first, parameters: operands.slice(2), isTransparent }];
  }
  const readsInput = first === undefined || first === "-" || first === "/dev/stdin" || findOption(parsed, "-s");
  // A command in the script may read the rest of it, so the shell stays a part.
  return readsInput && input !== undefined ? [{ script: input }] : [];
}

function xargs(args: readonly string[]): Launch[] {
  const valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars";
  const parsed = leadingOptions(args, names(valued));
  if (parsed.operands.length === 0) return [];
  const replace = findOption(parsed, "-I -J -i --replace");
  if (!replace) return [{ words: [...parsed.operands, LISTED] }];
  return [{ words: parsed.operands.map((word) => word.replaceAll(replace.value || "{}", LISTED)) }];
}

/** For `find` and `fd`, where a command runs from its option to a terminator. */
function runsForEachFile(starts: string): Launcher {
  const options = names(starts);
  return (args) => {
    const commands: string[][] = [];
    let open: string[] | undefined;
    for (const [at, word] of args.entries()) {
      if (word === ";" || (word === "+" && args[at - 1] === "{}")) {
        open = undefined;
      } else if (open) {
        open.push(word.replaceAll("{}", LISTED));
      } else if (options.includes(word)) {
        open = [];
        commands.push(open);
      }
    }
    return commands.map((words) => ({ words, isForEachMatch: true }));
  };
}

function parallel(args: readonly string[]): Launch[] {
  const { operands } = leadingOptions(args, names("-j -n -N -P -a --jobs --halt --joblog"));
  const end = operands.findIndex((word) => word.startsWith(":::"));
  if (end === 0) return operands.slice(1).map((script) => ({ script }));
  const command = (end < 0 ? operands : operands.slice(0, end)).join(" ");
  return [{ script: `${command.replaceAll("{}", UNKNOWN)} ${UNKNOWN}` }];
}

function python(args: readonly string[]): Launch[] {
  const at = args.findIndex((word) => /^-[a-zA-Z]*m/.test(word));
  const before = leadingOptions(args.slice(0, Math.max(at, 0)), names("-W -X"));
  if (at < 0 || before.operands.length > 0) return [];
  const attached = args[at]?.replace(/^-[a-zA-Z]*?m/, "");
  return [{ words: [...(attached ? [attached] : []), ...args.slice(at + 1)] }];
}

/** A package's name stands for its program, without the version. */
function runsPackage(syntax: Syntax): Launcher {
  return withWords(runs(syntax), ([name = "", ...args]) => ({
    words: [name.replace(/(?<=.)(@|==)[^/]*$/, "").replace(/^(netlify|firebase|eas)-(cli|tools)$/, "$1"), ...args],
  }));
}

const asScript = (words: readonly string[]): Launch => ({ script: words.join(" ") });
const inSameShell = (launch: Launch): Launch => ({ ...launch, isInSameShell: true, isTransparent: true });

const npx = runsPackage({ valued: "-p -w --package --workspace --registry --prefix --cache", script: "-c --call" });
const uvx = runsPackage({
  valued: `-p -w --python --with --with-editable --with-requirements --from --spec --project --directory --package
    --extra --group --only-group --no-group --env-file --index --index-url --default-index`,
});

const LAUNCHERS = byProgram<Launcher>({
  time,
  env,
  timeout: transparent(runs({ valued: "-k -s --kill-after --signal", skip: 1 })),
  nice: transparent(runs({ valued: "-n --adjustment" })),
  stdbuf: transparent(runs({ valued: "-i -o -e --input --output --error" })),
  "nohup setsid": transparent(runs()),
  exec: transparent(runs({ valued: "-a" })),
  "command builtin": mapped(runs({ unless: "-v -V" }), inSameShell),
  eval: (args) => [inSameShell(asScript(args[0] === "--" ? args.slice(1) : args))],
  trap: withWords(runs(), ([script = ""]) => ({ script })),
  "sh bash dash ash": shell,
  // These are other languages, which may run more than bash would.
  "zsh ksh fish": mapped(shell, (launch) => ({ ...launch, isTransparent: false })),

  "sudo doas": withWords(runs({ valued: "-u -g -h -p -C -D -R -T -U --user --group --chdir --prompt" }), assigning),
  "su runuser": runs({ valued: "-u -g -s", script: "-c --command", skip: 1 }),
  flock: runs({ valued: "-w -E --timeout", script: "-c --command", skip: 1 }),
  "chroot taskset chrt": runs({ skip: 1 }),
  script: runs({ script: "-c --command", skip: 1 }),
  "busybox caffeinate unbuffer chronic corepack": runs(),
  ionice: runs({ valued: "-c -n" }),
  "strace ltrace xvfb-run dotenv": runs({ valued: "-e -o -p -s" }),
  sshpass: runs({ valued: "-p -f" }),
  "cross-env": (args) => [assigning(args)],
  watch: withWords(runs({ valued: "-n --interval" }), asScript),
  concurrently: (args) => args.filter((word) => word.includes(" ")).map((script) => ({ script })),
  xargs,
  parallel,
  find: runsForEachFile("-exec -execdir -ok -okdir"),
  "fd fdfind": runsForEachFile("-x -X --exec --exec-batch"),
  "python pypy": python,
  "npx pnpx bunx": npx,
  uvx,
});

/** Launchers that are subcommands, by the words that name them. */
const SUBCOMMANDS = new Map<string, Launcher>([
  ...["npm exec", "npm x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x"].map((key) => [key, npx] as const),
  ...["uv run", "uv tool run", "pipx run", "poetry run", "pdm run"].map((key) => [key, uvx] as const),
  ["bundle exec", runs()],
  ["git bisect run", runs()],
  ["git submodule foreach", withWords(runs(), asScript)],
  ["git rebase", scriptsIn("-x --exec")],
  ["git difftool", scriptsIn("-x --extcmd")],
  ["git filter-branch", scriptsIn("--tree-filter --index-filter --msg-filter --env-filter --commit-filter")],
]);

function scriptsIn(options: string): Launcher {
  const wanted = names(options);
  return (args) => {
    const parsed = allOptions(args, wanted);
    return parsed.options.flatMap(({ name, value }) => (wanted.includes(name) && value ? [{ script: value }] : []));
  };
}

/** What the command starts besides itself. */
export function launchesOf(words: readonly string[], input: string | undefined): readonly Launch[] {
  const program = tableName(words[0]);
  const launcher = LAUNCHERS.get(program);
  if (launcher) return launcher(words.slice(1), input);
  const [first, ...rest] = globalOptions(words).operands;
  const [second, ...args] = leadingOptions(rest).operands;
  const short = SUBCOMMANDS.get(`${program} ${first}`)?.(rest, input);
  return short ?? SUBCOMMANDS.get(`${program} ${first} ${second}`)?.(args, input) ?? [];
}
