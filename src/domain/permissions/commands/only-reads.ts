import type { SimpleCommand, Word } from "../../../ports/command-parser.js";
import { resolvePath } from "../../paths.js";
import {
  allOptions,
  areKnown,
  byProgram,
  givesOption,
  isSystemProgram,
  names,
  SOCKET_PATH,
  tableName,
} from "./arguments.js";
import { gitOnlyReads } from "./reading-git.js";
import { awkOnlyPrints, sedOnlyPrints } from "./reading-scripts.js";

type Check = (args: readonly Word[]) => boolean;

/** Variables that change only how output looks. A pager starts only on a terminal, and commands have none. */
const HARMLESS_VARIABLE = /^(LC_[A-Z]+|LANG|LANGUAGE|TZ|TERM|COLUMNS|LINES|CI|IFS|(NO|FORCE)_COLOR|(GIT_)?PAGER)$/;
/** A glob that a file named like an option would match. */
const GLOB_FOR_OPTION = /^([*?]|\[[-!^]|-[\w-]*[*?[])/;
/** The word after these is a pattern for the program itself, or a pathspec. */
const TAKES_PATTERN = /^(-[geIP]|--(i?glob|regexp|list|include|exclude)|-i?(name|path|wholename|regex))$/;

const FIND_ACTIONS = names("-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf");

const always: Check = () => true;

/** For a program with options that act, which an unknown word or a glob could hide. */
function known(check: (args: readonly string[]) => boolean): Check {
  return (args) => areKnown(args) && !globMayHideOption(args) && check(args);
}

function globMayHideOption(args: readonly string[]): boolean {
  const beforeOperands = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return beforeOperands.some((word, at) => GLOB_FOR_OPTION.test(word) && !TAKES_PATTERN.test(args[at - 1] ?? ""));
}

function without(options: string): Check {
  const acting = names(options);
  return known((args) => !args.some((word) => givesOption(word, acting)));
}

/** For a program that writes to its second operand. */
function withOneOperand(valued: string): Check {
  return known((args) => {
    const { operands } = allOptions(args, names(valued));
    return operands.length <= 1 && !/[*?[]/.test(operands[0] ?? "");
  });
}

function matching(pattern: RegExp): Check {
  return (args) => areKnown(args) && args.every((word) => pattern.test(word));
}

/** Bash evaluates a subscript in the name after `-v`, and runs the substitutions in it. */
function testsNoVariable(args: readonly Word[]): boolean {
  return args.every((word, at) => {
    const next = at + 1 < args.length ? args[at + 1] : "";
    return (word !== undefined && word !== "-v") || (next !== undefined && !next.includes("["));
  });
}

const PROGRAMS = byProgram<Check>({
  "ls cat tac head tail wc nl cut tr paste join comm fold expand unexpand rev column od hexdump seq expr": always,
  "grep egrep fgrep cmp jq stat du df readlink realpath basename dirname strings": always,
  "cksum md5sum sha1sum sha256sum sha512sum shasum b2sum": always,
  "pwd whoami id groups uname arch nproc uptime free ps pgrep printenv locale getconf which whereis type": always,
  "echo true false : sleep cd pushd popd dirs exit return break continue shift": always,
  // The parser gives later parts the variables that these set.
  "export local": (args) => args.every((word) => word !== undefined && /^\w+(=(?!\()|$)/.test(word)),
  "read unset": matching(/^(-r|\w+)$/),
  set: matching(/^([-+][euxfo]+|pipefail|errexit|nounset|xtrace)$/),
  "test [": testsNoVariable,
  printf: ([format]) => format !== undefined && !format.startsWith("-v") && !/%[^a-zA-Z%]*[hlLjzt]*n/.test(format),
  command: ([option]) => option === "-v" || option === "-V",
  env: (args) => args.length === 0,
  hostname: matching(/^-[sI]$/),
  date: matching(/^(\+.*|-[uR]|-I\w*|--utc|--iso-8601.*|--rfc-.*)$/),
  diff: without("-l --paginate"),
  rg: without("-z --pre --search-zip --hostname-bin"),
  "fd fdfind": without("-x -X -l --exec --exec-batch --list-details"),
  sort: without("-o -T --output --compress-program --temporary-directory"),
  tree: without("-o -R"),
  file: without("-C -p -z -Z --compile --preserve-date --uncompress --uncompress-noreport"),
  base64: without("-o --output"),
  uniq: withOneOperand("-f -s -w"),
  xxd: withOneOperand("-c -g -l -s"),
  find: known((args) => !args.some((word) => FIND_ACTIONS.includes(word))),
  "sed gsed": known(sedOnlyPrints),
  "awk gawk mawk": known(awkOnlyPrints),
  git: known(gitOnlyReads),
  "node python ruby perl gcc g++ clang make cmake bash java": (args) => args.length === 1 && args[0] === "--version",
});

/** Whether the part is certain to change nothing, to run no other program and to use no network. */
export function onlyReads({ words, assignments, reads, writes }: SimpleCommand): boolean {
  if (writes.length > 0 || !reads.every(isFile)) return false;
  if (!assignments.every((name) => HARMLESS_VARIABLE.test(name))) return false;
  if (words.length === 0) return true;
  const [program, ...args] = words;
  return isSystemProgram(program) && PROGRAMS.get(tableName(program))?.(args) === true;
}

function isFile(path: Word): boolean {
  return path !== undefined && !SOCKET_PATH.test(resolvePath("/", path));
}
