import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { byPath, type Change, isFolder, UNKNOWN } from "../../../domain/undo/change.js";

/** Past this many changed lines, the search for the shortest diff would take seconds. */
const MAX_EDITS = 4000;

/** A diff for a person to read. It doesn't use git, since undo works without it. */
export function unifiedDiff(changes: readonly Change[], contents: ReadonlyMap<string, Buffer>): string {
  const sorted = changes.toSorted(byPath);
  return sorted.map((change) => diffOf(change, contents)).join("");
}

function diffOf(change: Change, contents: ReadonlyMap<string, Buffer>): string {
  const { path } = change;
  const [before, after] = [change.before, change.after].map((state) => (isFolder(state) ? null : state));
  // An unknown version may be the user's work.
  if ((!before && !after) || after?.blob === UNKNOWN.blob) return "";
  const modes = [before, after].map((state) => state?.mode.toString(8));
  const modeLines = before && after && before.mode !== after.mode ? `old mode ${modes[0]}\nnew mode ${modes[1]}\n` : "";
  const name = path.replace(/^\//, "");
  const header = `diff --git a/${name} b/${name}\n${modeLines}`;
  if (before?.blob === after?.blob) return header;

  const [old, now] = [before, after].map((state) => (state ? contents.get(state.blob) : Buffer.alloc(0)));
  const [from, to] = [before ? `a/${name}` : "/dev/null", after ? `b/${name}` : "/dev/null"];
  if (!old || !now) return `${header}Files ${from} and ${to} are too large to compare\n`;
  if (old.includes(0) || now.includes(0)) return `${header}Binary files ${from} and ${to} differ\n`;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, maxEditLength: MAX_EDITS };
  const patch = createTwoFilesPatch(from, to, old.toString(), now.toString(), undefined, undefined, options);
  return header + (patch ?? `Files ${from} and ${to} differ in over ${MAX_EDITS} lines\n`);
}
