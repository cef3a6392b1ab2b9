import type { FileContent } from "../../../ports/files.js";
import type { Result } from "../../../ports/result.js";
import { applyHunks } from "../../files/apply-hunks.js";
import type { FileChange } from "../../files/change-set.js";
import { decodeForReading, looksBinary } from "../../files/encoding.js";
import { checkNotInStore } from "../../files/package-store.js";
import { type FilePatch, hunkText } from "../../files/patch-format.js";
import { resolvePath } from "../../paths.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { fail, ok } from "../../result.js";
import { MASK } from "../../secrets/masked-text.js";
import type { ToolDeps } from "../tool-deps.js";
import { decodeForEdit, readForChange } from "./file-change.js";
import { planChange } from "./plan-change.js";
import type { Change, Planner } from "./planned-change.js";
import { planWrite } from "./write-file.js";

export interface TextChange extends FileChange {
  readonly oldText: string;
  readonly newText: string;
  /** If the texts are of an excerpt, the number of lines above it. */
  readonly linesAbove?: number;
  /** The agent has seen all of the content. */
  readonly known: boolean;
}

/** A file as the patch has left it so far. It has no texts until some part of the patch has been planned on it. */
type Draft = { -readonly [Key in keyof TextChange]?: TextChange[Key] };

/** A hunk that quotes nothing may go at the file's end, and a mask that is written may stand for any of its secrets. */
export function changeOf(file: FilePatch): Change {
  const planner = plannerFor(file);
  if (file.action !== "update" || hunkText(file.hunks, "+").includes(MASK)) return { planner };
  const quotes = file.hunks.flatMap((hunk) => [hunkText([hunk], "-"), ...hunk.anchors]);
  return quotes.length > 0 && !quotes.includes("") ? { planner, quotes } : { planner };
}

function plannerFor(file: FilePatch): Planner {
  if (file.action === "add") return planWrite(file.path, file.content);
  return (current) => {
    if (!current) return fail("it doesn't exist.");
    const { bytes } = current;
    if (file.action === "delete") {
      return ok({ before: looksBinary(bytes) ? "" : decodeForReading(bytes), after: "", bytes, report: "" });
    }
    if (file.hunks.length === 0) return ok({ before: "", after: "", bytes, report: "" });
    const text = decodeForEdit(current, hunkText(file.hunks, "-"), hunkText(file.hunks, "+"));
    if (!text.ok) return text;
    const after = applyHunks(text.value.text, file.hunks);
    if (!after.ok) return after;
    return ok({ before: text.value.text, after: after.value, bytes: text.value.encode(after.value), report: "" });
  };
}

/**
 * Works out every file's new content, and writes nothing. `realPaths` has each file's, followed by that of its
 * destination if it moves.
 */
export async function planPatch(
  patch: readonly FilePatch[],
  realPaths: readonly string[],
  folder: string,
  { files, reads, mask }: ToolDeps,
): Promise<Result<TextChange[]>> {
  const drafts = new Map<string, Draft>();
  const waiting = [...realPaths];

  async function nextDraft(path: string): Promise<Result<Draft>> {
    const realPath = waiting.shift() ?? "";
    const isOwn = await checkNotInStore(path, realPath, folder, files);
    if (!isOwn.ok) return isOwn;
    const earlier = drafts.get(realPath);
    if (earlier) return ok(earlier);
    const content = await readForChange(path, realPath, files);
    if (!content.ok) return content;
    const before = content.value;
    const draft = {
      path: realPath,
      before,
      after: before?.bytes,
      known: !before || reads.knows(realPath, before.digest),
    };
    drafts.set(realPath, draft);
    return ok(draft);
  }

  const isNamedOnce = ({ path = "" }: Draft) => realPaths.indexOf(path) === realPaths.lastIndexOf(path);

  /** Removing a link's real path would remove the file that it points to. */
  async function isLink(path: string): Promise<boolean> {
    const named = resolvePath(folder, path);
    const entries = await files.list(resolvePath(named, ".."));
    return !entries.ok || entries.value.some(({ name, kind }) => kind === "symlink" && named.endsWith(`/${name}`));
  }

  for (const file of patch) {
    const draft = await nextDraft(file.path);
    if (!draft.ok) return draft;
    const moveTo = file.action === "update" ? file.moveTo : undefined;
    const target = moveTo ? await nextDraft(moveTo) : draft;
    if (!target.ok) return target;
    const leaves = file.action === "delete" || target.value !== draft.value;
    const planned =
      leaves && draft.value.before && (await isLink(file.path))
        ? fail("it is a link. Use rm or mv.")
        : advance(draft.value, file, !leaves && isNamedOnce(draft.value), mask);
    const moved = planned.ok && target.value !== draft.value ? move(draft.value, target.value) : planned;
    if (!moved.ok) return fail(`Can't change ${file.path}: ${moved.error}`);
  }
  const changed = [...drafts.values()].filter(({ before, after }) => before || after);
  return ok(changed.map((draft) => ({ path: "", oldText: "", newText: "", known: false, ...draft })));
}

/** Only a file's sole part may be planned on an excerpt, since its diff runs from the first part to the last. */
function advance(draft: Draft, file: FilePatch, isSolePart: boolean, mask: SecretMask): Result<void> {
  // A file that is deleted and added again is replaced, and so keeps its encoding and line endings.
  const bytes = draft.after ?? (file.action === "add" ? draft.before?.bytes : undefined);
  const current: FileContent | undefined = bytes && { bytes, digest: "" };
  const change = isSolePart ? changeOf(file) : { planner: plannerFor(file) };
  const planned = planChange(change, draft.path ?? file.path, mask)(current, draft.known ?? false);
  if (!planned.ok) return planned;
  draft.oldText ||= draft.before ? planned.value.before : "";
  draft.newText = planned.value.after;
  draft.linesAbove = planned.value.linesAbove;
  draft.after = file.action === "delete" ? undefined : planned.value.bytes;
  return ok();
}

function move(source: Draft, target: Draft): Result<void> {
  if (target.after) return fail("the file that it would move to exists. Delete that first, in a patch of its own.");
  const { path, before, movedFrom = path, ...content } = source;
  if (target.before)
    return fail("the file that it would move to is deleted by this patch. Do that in a patch of its own.");
  Object.assign(target, content, before && { before, movedFrom });
  Object.assign(source, { before: undefined, after: undefined, movedFrom: undefined, oldText: "", known: true });
  return ok();
}
