import type { Differ, DiffHunk, FileContent, FileSystem } from "../../../ports/files.js";
import type { Access } from "../../../ports/permission.js";
import type { Result } from "../../../ports/result.js";
import type { ToolContext, ToolResult } from "../../../ports/tool.js";
import { checkNoElision } from "../../files/elision.js";
import { decodeForEditing, type EditableText } from "../../files/encoding.js";
import { type Attempt, retryLostRaces } from "../../files/lost-race.js";
import { checkNotInStore } from "../../files/package-store.js";
import { displayPath } from "../../paths.js";
import { fail, ok } from "../../result.js";
import { toolError } from "../results.js";
import type { ToolDeps } from "../tool-deps.js";
import { planChange } from "./plan-change.js";
import type { Change, PlannedChange } from "./planned-change.js";

const MAX_CHANGED_BYTES = 256 * 2 ** 20;

export function changeAccess(path: string, change: Change, deps: ToolDeps): Access {
  return {
    kind: "write",
    path,
    async preview(realPath) {
      const planned = await plan(path, realPath, change, deps);
      return planned.ok ? ok(await hunksOf(planned.value, deps.differ)) : planned;
    },
  };
}

/** Plans afresh, since the file may have changed while the user was being asked, and again if it loses a race. */
export async function applyChange(
  path: string,
  change: Change,
  { grant, folder }: ToolContext,
  deps: ToolDeps,
): Promise<ToolResult> {
  const isOwn = await checkNotInStore(path, grant.path, folder, deps.files);
  if (!isOwn.ok) return toolError(isOwn.error);

  async function attempt(): Promise<Attempt<ToolResult>> {
    const planned = await plan(path, grant.path, change, deps);
    if (!planned.ok) return { result: toolError(planned.error) };
    const { bytes, report, current, known } = planned.value;
    const digest = await deps.files.write(grant.path, bytes, current?.bytes ?? "absent");
    if (!digest.ok) {
      const { code, message } = digest.error;
      return { result: toolError(`Can't write ${path}: ${message}`), lostRace: code === "changed" };
    }
    const created = !current;
    if (known || created) deps.reads.noteKnown(grant.path, digest.value);
    const hunks = await hunksOf(planned.value, deps.differ);
    const detail = { kind: "diff", path: displayPath(grant.path, folder), created, hunks } as const;
    return { result: { output: report, detail } };
  }

  return deps.files.exclusively(grant.path, () => retryLostRaces(attempt));
}

/** A file's text, if `oldText` in it can safely be replaced by `newText`. */
export function decodeForEdit({ bytes }: FileContent, oldText: string, newText: string): Result<EditableText> {
  const file = decodeForEditing(bytes);
  if (file.ok && !file.value.isUnicode && /\P{ASCII}/u.test(oldText + newText)) {
    return fail("it isn't UTF-8, so only ASCII text can be matched and written. Quote less, or convert it with iconv.");
  }
  const whole = checkNoElision(oldText, newText);
  return whole.ok ? file : whole;
}

/** A file that is to be changed, or undefined if it doesn't exist. */
export async function readForChange(
  path: string,
  realPath: string,
  files: FileSystem,
): Promise<Result<FileContent | undefined>> {
  if (path.endsWith("/")) return fail(`Can't change ${path}: that names a folder. Writing a file creates its folders.`);
  const content = await files.read(realPath, MAX_CHANGED_BYTES);
  if (content.ok) return content;
  return content.error.code === "missing" ? ok(undefined) : fail(`Can't change ${path}: ${content.error.message}`);
}

async function plan(path: string, realPath: string, change: Change, { files, reads, mask }: ToolDeps) {
  const content = await readForChange(path, realPath, files);
  if (!content.ok) return content;
  const current = content.value;
  const known = current !== undefined && reads.knows(realPath, current.digest);
  const planned = planChange(change, realPath, mask)(current, known);
  return planned.ok ? ok({ ...planned.value, current, known }) : fail(`Can't change ${path}: ${planned.error}`);
}

export async function hunksOf(
  { before, after, linesAbove = 0 }: Omit<PlannedChange, "bytes" | "report">,
  differ: Differ,
): Promise<DiffHunk[]> {
  const hunks = await differ.hunks(before, after);
  return hunks.map(({ oldStart, newStart, lines }) => ({
    oldStart: oldStart + linesAbove,
    newStart: newStart + linesAbove,
    lines,
  }));
}
