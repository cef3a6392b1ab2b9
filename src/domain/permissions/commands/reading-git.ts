import { allOptions, byProgram, findOption, givesOption, isOption, names } from "./arguments.js";
import { globalOptions } from "./plain-words.js";

type Check = (args: readonly string[]) => boolean;

const HARMLESS_GLOBALS = names(`-C -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects
  --version`);
const HARMLESS_SETTING = /^(color\.[\w.]+|core\.quotepath|core\.abbrev|core\.pager=cat$)(=|$)/i;

/** These write a file or start a program. `--help` starts a viewer. */
const ACTING_OPTIONS = names(`--output --ext-diff --textconv --filters --open-files-in-pager --show-signature --help
  --alternate-refs`);
/** Options in their own right, though they look like abbreviations of the above. */
const LOOKALIKES = /^--(text|filter)(=|$)/;
/** A format that has GnuPG check signatures. */
const SIGNATURE_FORMAT = /%G|%\(\*?signature/;

const FILTERS = names("--contains --no-contains --merged --no-merged --points-at");
const LAYOUT = names("--sort --format --color --no-color --column --no-column -i --ignore-case");

const always: Check = () => true;

/** `git branch` and `git tag` list, unless they get a name with no option that makes it a pattern. */
function listsWith(further: string): Check {
  const listing = ["-l", "--list", ...FILTERS];
  const allowed = [...listing, ...LAYOUT, ...names(further)];
  return (args) => {
    const { options, operands } = allOptions(args, ["--sort", "--format"]);
    const lists = operands.length === 0 || options.some(({ name }) => listing.includes(name));
    return lists && options.every(({ name }) => allowed.includes(name) || /^-\d$/.test(name));
  };
}

function verbIn(verbs: string): Check {
  return ([verb]) => verb !== undefined && names(verbs).includes(verb);
}

const CONFIG_QUERIES = "-l --list --get --get-all --get-regexp --get-urlmatch";
const CONFIG_OPTIONS = names(`${CONFIG_QUERIES} -f -z --file --global --system --local --worktree --show-origin
  --show-scope --name-only --null --bool --int --path --type --includes --all`);

function readsConfig(args: readonly string[]): boolean {
  const parsed = allOptions(args, ["-f", "--file", "--type"]);
  const [first = "", ...others] = parsed.operands;
  if (!parsed.options.every(({ name }) => CONFIG_OPTIONS.includes(name))) return false;
  // Git takes an option after the key for a value to set.
  if (first.includes(".") && isOption(args[args.indexOf(first) + 1])) return false;
  const isLoneKey = first.includes(".") && others.length === 0 && args.at(-1) === first;
  return isLoneKey || first === "get" || first === "list" || findOption(parsed, CONFIG_QUERIES) !== undefined;
}

const SUBCOMMANDS = byProgram<Check>({
  "status diff log show blame annotate shortlog whatchanged cherry range-diff show-branch version": always,
  "rev-parse rev-list ls-files ls-tree cat-file show-ref for-each-ref merge-base name-rev count-objects": always,
  "diff-tree diff-files diff-index check-ignore check-attr check-ref-format describe var": always,
  grep: (args) => !args.some((word) => givesOption(word, ["-O"])),
  branch: listsWith("-a -r -v --all --remotes --verbose --show-current --abbrev --no-abbrev"),
  tag: listsWith("-n"),
  config: readsConfig,
  remote: (args) => args[0] === "get-url" || args.every((word) => word === "-v" || word === "--verbose"),
  reflog: (args) => !args.some((word) => names("expire delete drop write").includes(word)),
  "symbolic-ref": (args) => args.filter((word) => !names("-q --quiet --short").includes(word)).join(" ") === "HEAD",
  "stash notes": verbIn("list show"),
  worktree: verbIn("list"),
  submodule: verbIn("status"),
});

export function gitOnlyReads(args: readonly string[]): boolean {
  const { options, operands } = globalOptions(["git", ...args]);
  const [subcommand, ...rest] = operands;
  const areHarmless = options.every(({ name, value = "" }) =>
    name === "-c" ? HARMLESS_SETTING.test(value) : HARMLESS_GLOBALS.includes(name),
  );
  if (!areHarmless || rest.some(acts)) return false;
  return subcommand === undefined || SUBCOMMANDS.get(subcommand)?.(rest) === true;
}

function acts(word: string): boolean {
  return SIGNATURE_FORMAT.test(word) || (givesOption(word, ACTING_OPTIONS) && !LOOKALIKES.test(word));
}
