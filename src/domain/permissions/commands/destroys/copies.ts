import { nameOf } from "../../../paths.js";
import { allOptions, findOption, names } from "../arguments.js";
import { LISTED, TEMPORARY, UNKNOWN } from "../placeholders.js";
import { file, type Rule, type Target, tree } from "./target.js";

const VALUED = names("-t -S -m -o -g --target-directory --suffix --mode --owner --group");
const RSYNC_VALUED = names("-e -f -T --rsh --filter --exclude --include --exclude-from --include-from --files-from");

/** The name that a source gets in a folder. */
function nameInFolder(source: string): string {
  const name = nameOf(source.replace(/\/+$/, ""));
  return name.replaceAll(TEMPORARY, "tmp.*").replaceAll(LISTED, "*").replaceAll(UNKNOWN, "*");
}

/** For a program that puts sources at a destination, which may be a file or a folder. */
export function copies(program: "cp" | "mv" | "ln" | "install"): Rule {
  return (args) => {
    const parsed = allOptions(args, VALUED);
    const { operands } = parsed;
    const folder = findOption(parsed, "-t --target-directory")?.value ?? (operands.length === 1 ? "." : undefined);
    const destination = folder ?? operands.at(-1);
    const sources = folder ? operands : operands.slice(0, -1);
    const makesFolders = program === "install" && findOption(parsed, "-d --directory");
    const refuses = program === "ln" ? !findOption(parsed, "-f --force") : findOption(parsed, "-n --no-clobber");
    if (destination === undefined || makesFolders) return [];

    const merges = program === "cp" && findOption(parsed, "-r -R -a --recursive --archive");
    const placesOf = (source: string) => [destination, `${destination}/${nameInFolder(source)}`];
    const isOnto = findOption(parsed, "-T --no-target-directory");
    const inside = isOnto ? [destination] : sources.map((source) => `${destination}/${nameInFolder(source)}`);
    const replaced = refuses ? [] : [file(destination), ...inside.map(merges ? tree : file)];
    if (program !== "mv") return replaced;
    const moved = (source: string): Target => ({ ...tree(source), movesTo: placesOf(source) });
    return [...replaced, ...sources.map(destination === "/dev/null" ? tree : moved)];
  };
}

export const rsync: Rule = (args) => {
  const parsed = allOptions(args, RSYNC_VALUED);
  const sources = parsed.operands.slice(0, -1);
  const destination = parsed.operands.at(-1) ?? "";
  if (sources.length === 0 || findOption(parsed, "-n --dry-run --list-only")) return [];
  const inside = sources.map((source) =>
    source.endsWith("/") ? destination : `${destination}/${nameInFolder(source)}`,
  );
  const removed = findOption(parsed, "--remove-source-files") ? sources : [];
  return [file(destination), ...[...inside, ...removed].map(tree)];
};
