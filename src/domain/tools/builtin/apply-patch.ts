import type { FileDiff } from "../../../ports/files.js";
import type { Result } from "../../../ports/result.js";
import type { CallPart, ToolResult } from "../../../ports/tool.js";
import { commitChanges } from "../../files/change-set.js";
import { type Attempt, retryLostRaces } from "../../files/lost-race.js";
import { type FilePatch, hunkText, PATCH_GRAMMAR, parsePatch } from "../../files/patch-format.js";
import { displayPath } from "../../paths.js";
import { fail, ok } from "../../result.js";
import { toolError } from "../results.js";
import { defineBuiltin, type ToolDeps } from "../tool-deps.js";
import { changeAccess, hunksOf } from "./file-change.js";
import { changeOf, planPatch, type TextChange } from "./patch-plan.js";

const MAX_FILES = 500;

export const applyPatch = defineBuiltin({
  name: "apply_patch",
  description: `Add, edit, move or delete files. The whole patch applies, or none of it. Give about 3 lines of context.
*** Begin Patch
*** Add File: path
+line
*** Update File: path
*** Move to: optional new path
@@ optional line that comes before, such as the function's
 context
-old
+new
*** Delete File: path
*** End Patch`,
  inputSchema: {
    type: "object",
    properties: { input: { type: "string", description: "The patch" } },
    required: ["input"],
    additionalProperties: false,
  },
  grammar: PATCH_GRAMMAR,
  effect: "change",
  restoresSecrets: true,

  parts({ input }, deps): Result<CallPart[]> {
    const patch = parsePatch(input);
    if (!patch.ok) return patch;
    if (patch.value.length > MAX_FILES) return fail(`a patch may name ${MAX_FILES} files at most. Send it in parts.`);
    return ok(patch.value.flatMap((file, index) => partsOf(file, patch.value.slice(0, index), deps)));
  },

  run({ input }, context, deps) {
    const patch = parsePatch(input);
    if (!patch.ok) return toolError(patch.error);
    const realPaths = context.grants?.map(({ path }) => path) ?? [];
    const attempt = () => apply(patch.value, realPaths, context.folder, deps);
    // Every agent takes the files in one order, so that two patches never wait for each other.
    const lockAll = ([path, ...rest]: readonly string[]): Promise<ToolResult> =>
      path ? deps.files.exclusively(path, () => lockAll(rest)) : retryLostRaces(attempt);
    return lockAll([...new Set(realPaths)].sort());
  },
});

/** A file's part, as the calls that would do the same. So hooks and rules for those two tools hold for a patch. */
function partsOf(file: FilePatch, earlier: readonly FilePatch[], deps: ToolDeps): CallPart[] {
  const { path } = file;
  // A preview starts from the disk, so it can't show a part that builds on an earlier one.
  const buildsOnEarlier = earlier.some((other) => other.path === path || ("moveTo" in other && other.moveTo === path));
  const access = buildsOnEarlier ? ({ kind: "write", path } as const) : changeAccess(path, changeOf(file), deps);
  if (file.action === "add") return [{ name: "write_file", input: { path, content: file.content }, access }];
  if (file.action === "delete") return [{ name: "write_file", input: { path, content: "", deleted: true }, access }];
  const new_text = hunkText(file.hunks, "+");
  const edit = { name: "edit_file", input: { path, old_text: hunkText(file.hunks, "-"), new_text }, access };
  if (!file.moveTo) return [edit];
  const input = { path: file.moveTo, content: new_text, moved_from: path };
  return [edit, { name: "write_file", input, access: { kind: "write", path: file.moveTo } }];
}

async function apply(
  patch: readonly FilePatch[],
  realPaths: readonly string[],
  folder: string,
  deps: ToolDeps,
): Promise<Attempt<ToolResult>> {
  const changes = await planPatch(patch, realPaths, folder, deps);
  if (!changes.ok) return { result: toolError(`${changes.error}\nNo file was changed.`) };
  const digests = await commitChanges(changes.value, deps.files, deps.random.id());
  if (!digests.ok) return { result: toolError(digests.error.message), lostRace: digests.error.lostRace };

  const files: FileDiff[] = [];
  for (const change of changes.value) {
    const { path, before, after, movedFrom, known, oldText, newText, linesAbove } = change;
    const digest = digests.value.get(path) ?? before?.digest;
    if (known && after && digest) deps.reads.noteKnown(path, digest);
    if (movedFrom) files.push({ path: displayPath(movedFrom, folder), created: false, deleted: true, hunks: [] });
    const hunks = await hunksOf({ before: oldText, after: newText, linesAbove }, deps.differ);
    const created = !before || movedFrom !== undefined;
    files.push({ path: displayPath(path, folder), created, ...(!after && { deleted: true }), hunks });
  }
  const [only, ...others] = files;
  const detail =
    only && others.length === 0 ? ({ kind: "diff", ...only } as const) : ({ kind: "diffs", files } as const);
  const rows = changes.value.map((change) => describe(change, folder));
  return { result: { output: ["Success. Updated the following files:", ...rows].join("\n"), detail } };
}

function describe({ path, before, after, movedFrom }: TextChange, folder: string): string {
  const origin = movedFrom ? ` (moved from ${displayPath(movedFrom, folder)})` : "";
  return `${after ? (before ? "M" : "A") : "D"} ${displayPath(path, folder)}${origin}`;
}
