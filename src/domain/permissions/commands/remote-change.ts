import type { SimpleCommand, Word } from "../../../ports/command-parser.js";
import { allOptions, findOption, isOption, names, tableName } from "./arguments.js";
import { globalOptions } from "./plain-words.js";
import { REMOTE_COMMANDS } from "./remote-commands.js";

/** Options whose value is free text, where `--help` or `--dry-run` would mean nothing. */
const TEXT_OPTIONS = names("-o -m -t -b --push-option --message --title --body --notes --repo --tag --otp");

/** A clause such as "it pushes to a remote", if the part changes a remote system for good. */
export function remoteChangeOf({ words }: SimpleCommand): string | undefined {
  const program = tableName(words[0]);
  const { operands: args } = globalOptions(words);
  if (program === "git" && args.length > 0 && !isPlainWord(args[0])) return "it may push to a remote";
  if (!isPlainWord(words[0] && program)) {
    return args.includes("push") || args.includes("publish") ? "it may push or publish" : undefined;
  }
  const found = REMOTE_COMMANDS.find(({ programs, matches }) => programs.includes(program) && matches(args));
  return found && (found.ignoresDryRun || !isRehearsal(words.slice(1))) ? found.clause : undefined;
}

/** False for a word that the shell has yet to expand. */
function isPlainWord(word: Word): boolean {
  return word !== undefined && !/[*?[]/.test(word);
}

function isRehearsal(args: readonly Word[]): boolean {
  const parsed = allOptions(args, TEXT_OPTIONS);
  const endsWithHelp = /^-h(elp)?$/.test(args.at(-1) ?? "") && !isOption(args.at(-2));
  if (endsWithHelp || findOption(parsed, "--help")) return true;
  const dryRun = findOption(parsed, "--dry-run --dryrun --no-dry-run");
  if (!dryRun || dryRun.name === "--no-dry-run") return false;
  return !/^(false|none|0)$/.test(dryRun.value ?? args[args.lastIndexOf(dryRun.name) + 1] ?? "");
}
