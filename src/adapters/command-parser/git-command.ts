import { allOptions, findOption, names } from "../../domain/permissions/commands/arguments.js";
import { globalOptions } from "../../domain/permissions/commands/plain-words.js";
import { shellQuoted } from "../../domain/text/shell-quote.js";
import type { Scope } from "./scope.js";
import { isKnown, UNKNOWN } from "./unknown.js";

/** Git's settings by key, in lower case. */
export type GitSettings = ReadonlyMap<string, string>;

/** The settings that git sees when it is given these global options. */
export type SettingsLookup = (options: readonly string[]) => GitSettings;

export interface GitCommand {
  readonly words: readonly string[];
  readonly signs?: boolean;
  /** What an alias that starts with `!` gives to a shell. */
  readonly script?: string;
}

/** Git ignores an alias with one of these names. Any other name costs a look at the settings. */
const BUILT_IN = names(`add am annotate apply archive bisect blame branch bundle cat-file check-attr check-ignore
  checkout cherry cherry-pick clean clone commit commit-tree config count-objects describe diff diff-files diff-index
  diff-tree fetch for-each-ref format-patch fsck gc grep hash-object help init log ls-files ls-remote ls-tree merge
  merge-base mv name-rev notes pull push range-diff rebase reflog remote reset restore rev-list rev-parse revert rm
  shortlog show show-branch show-ref sparse-checkout stash status submodule switch symbolic-ref tag update-index
  update-ref var version worktree`);

const COMMITTING = names("commit merge rebase cherry-pick revert am pull");
const MAKES_NO_COMMIT = "--abort --quit --dry-run --ff-only --no-commit --show-current-patch --edit-todo -h --help";
const TAG_QUERIES = "-l -d -v -n -h --list --delete --verify --contains --no-contains --points-at --merged --help";
const VALUED = names("-m -F -C -c -X --message --file --exec --author --date");

/** Variables with which the line gives git settings that we can't see. */
const REDIRECTS_SETTINGS = /^(GIT_CONFIG\w*|GIT_DIR|HOME|XDG_CONFIG_HOME)$/;
const MAX_ALIASES = 8;

/** Replaces aliases, and tells whether git will sign. It looks up settings only where they matter. */
export function resolveGit(written: readonly string[], scope: Scope, lookUp: SettingsLookup): GitCommand {
  let words = written;
  for (let count = 0; count < MAX_ALIASES; count++) {
    const { operands } = globalOptions(words);
    const [subcommand, ...args] = operands;
    if (subcommand === undefined || !isKnown(subcommand)) return { words };
    const settings = () => lookUp(settingOptions(words, scope));
    if (BUILT_IN.includes(subcommand)) return { words, signs: signs(subcommand, args, settings) };

    const start = words.slice(0, -operands.length);
    const alias = hidesSettings(words, scope) ? UNKNOWN : settings().get(`alias.${subcommand.toLowerCase()}`);
    if (alias === undefined) return { words };
    if (alias.startsWith("!")) return { words, script: [alias.slice(1), ...args.map(shellQuoted)].join(" ") };
    words = [...start, ...splitAlias(alias), ...args];
  }
  return { words: ["git", UNKNOWN] };
}

/** The `key=value` that a `git config` command sets, which later commands of the line will see. */
export function settingMadeBy(words: readonly string[]): string | undefined {
  const [subcommand, ...args] = globalOptions(words).operands;
  if (subcommand !== "config") return undefined;
  const { operands } = allOptions(args, names("-f --file --type"));
  const [key = "", value] = operands[0] === "set" ? operands.slice(1) : operands;
  return key.includes(".") && value !== undefined ? `${key}=${value}` : undefined;
}

function hidesSettings(words: readonly string[], scope: Scope): boolean {
  const parsed = globalOptions(words);
  return (
    scope.exported.some((name) => REDIRECTS_SETTINGS.test(name)) ||
    parsed.options.some(({ name, value = "" }) => name === "--config-env" || (name === "-c" && !isKnown(value)))
  );
}

/** The options that decide which settings git sees. */
function settingOptions(words: readonly string[], scope: Scope): string[] {
  const place = scope.newShell();
  const options = scope.gitSettings.flatMap((setting) => ["-c", setting]);
  for (const { name, value = "" } of globalOptions(words).options) {
    if (name === "-C") place.changeFolder(value);
    if (name === "-c" || name === "--git-dir") options.push(name, value);
  }
  return ["-C", place.folder, ...options];
}

/** Git splits an alias at spaces, and honours quotes and backslashes. */
function splitAlias(alias: string): string[] {
  const words = alias.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
      (_all, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\(.)/gs, "$1") ?? escaped ?? "",
    ),
  );
}

function signs(subcommand: string, args: readonly string[], settings: () => GitSettings): boolean {
  if (subcommand === "tag") return tagSigns(args, settings);
  if (!COMMITTING.includes(subcommand)) return false;
  // The key's id is attached to `-S`, and its letters are not options.
  const parsed = allOptions(
    args.map((word) => word.replace(/^-S.+/, "-S")),
    VALUED,
  );
  const isPicking = subcommand === "cherry-pick" || subcommand === "revert";
  if (findOption(parsed, MAKES_NO_COMMIT) || (isPicking && findOption(parsed, "-n"))) return false;
  const flag = findOption(parsed, "-S --gpg-sign --no-gpg-sign");
  return flag ? flag.name !== "--no-gpg-sign" : isOn(settings().get("commit.gpgsign"));
}

function tagSigns(args: readonly string[], settings: () => GitSettings): boolean {
  const parsed = allOptions(args, names("-m -F -u --message --file --local-user --sort --format"));
  if (parsed.operands.length === 0 || findOption(parsed, TAG_QUERIES)) return false;
  const flag = findOption(parsed, "-s -u --sign --local-user --no-sign");
  if (flag) return flag.name !== "--no-sign";
  const isImplicitlyAnnotated = findOption(parsed, "-m -F --message --file") && !findOption(parsed, "-a --annotate");
  return (
    isOn(settings().get("tag.gpgsign")) || (!!isImplicitlyAnnotated && isOn(settings().get("tag.forcesignannotated")))
  );
}

function isOn(value: string | undefined): boolean {
  return value !== undefined && !/^(false|no|off|0|)$/i.test(value);
}
