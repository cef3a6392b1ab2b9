// The patch format that OpenAI's models are trained to write.
import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";

export const PATCH_GRAMMAR = String.raw`start: "*** Begin Patch" NL file+ "*** End Patch" NL?
file: add | delete | update
add: "*** Add File: " TEXT NL ("+" TEXT? NL)*
delete: "*** Delete File: " TEXT NL
update: "*** Update File: " TEXT NL ("*** Move to: " TEXT NL)? (anchor | line)* ("*** End of File" NL)?
anchor: "@@" TEXT? NL
line: ("+" | "-" | " ") TEXT? NL
TEXT: /[^\n]+/
NL: "\n"`;

export interface PatchHunk {
  /** Lines that lead to the place, outermost first, such as a class and then a method. */
  readonly anchors: string[];
  /** Each begins with a space, `-` or `+`. */
  readonly lines: string[];
  atEnd?: boolean;
}

export type FilePatch =
  | { readonly action: "add"; readonly path: string; readonly content: string }
  | { readonly action: "delete"; readonly path: string }
  | {
      readonly action: "update";
      readonly path: string;
      readonly moveTo?: string;
      readonly hunks: readonly PatchHunk[];
    };

const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File: *(\S(?:.*\S)?)/;
const MOVE = /^\*\*\* Move to: *(\S(?:.*\S)?)/;
/** The numbers of a unified diff, which models sometimes add. They are rarely right. */
const LINE_NUMBERS = /^-\d+(,\d+)? \+\d+(,\d+)? @@/;

export function parsePatch(text: string): Result<FilePatch[]> {
  const lines = text.split(/\r?\n/);
  const start = lines.findIndex((line) => line.trim() === "*** Begin Patch");
  const end = lines.findLastIndex((line) => line.trim() === "*** End Patch");
  if (start === -1 || end < start) return fail('a patch begins with "*** Begin Patch" and ends with "*** End Patch".');

  const sections: { readonly action: string; readonly path: string; readonly body: string[] }[] = [];
  for (const line of lines.slice(start + 1, end)) {
    const [, action, path] = FILE_HEADER.exec(line) ?? [];
    const section = sections.at(-1);
    if (action && path) sections.push({ action, path, body: [] });
    else if (section) section.body.push(line);
    else if (line.trim()) return unexpected(line, '"*** Add File: ", "*** Update File: " or "*** Delete File: "');
  }
  const files: FilePatch[] = [];
  for (const { action, path, body } of sections) {
    const file = parseFile(action, path, body.slice(0, body.findLastIndex(Boolean) + 1));
    if (!file.ok) return fail(`in the part for ${path}, ${file.error}`);
    files.push(file.value);
  }
  return files.length > 0 ? ok(files) : fail("the patch names no file.");
}

/** The files that a patch names, even if it isn't valid. */
export function pathsInPatch(text: string): string[] {
  return [...new Set(text.split("\n").flatMap((line) => FILE_HEADER.exec(line)?.[2] ?? []))];
}

/** The text that hunks expect, or with `+` the text that they leave. */
export function hunkText(hunks: readonly PatchHunk[], side: "-" | "+"): string {
  return hunks.flatMap((hunk) => sideOf(hunk, side)).join("\n");
}

export function sideOf({ lines }: PatchHunk, side: "-" | "+"): string[] {
  return lines.flatMap((line) => (line[0] === side || line[0] === " " ? [line.slice(1)] : []));
}

function parseFile(action: string, path: string, body: readonly string[]): Result<FilePatch> {
  if (action === "Delete")
    return body[0] === undefined ? ok({ action: "delete", path }) : unexpected(body[0], '"*** "');
  if (action === "Add") {
    const stray = body.find((line) => line !== "" && !line.startsWith("+"));
    const content = body.map((line) => `${line.slice(1)}\n`).join("");
    return stray === undefined ? ok({ action: "add", path, content }) : unexpected(stray, '"+"');
  }
  const moveTo = MOVE.exec(body[0] ?? "")?.[1];
  const hunks = parseHunks(body.slice(moveTo ? 1 : 0));
  if (!hunks.ok) return hunks;
  const changes = hunks.value.some(({ lines }) => lines.some((line) => !line.startsWith(" ")));
  return changes || moveTo
    ? ok({ action: "update", path, moveTo, hunks: hunks.value })
    : fail('no line has "-" or "+".');
}

function parseHunks(body: readonly string[]): Result<PatchHunk[]> {
  let hunk: PatchHunk = { anchors: [], lines: [] };
  const hunks = [hunk];
  for (const line of body) {
    if (line.startsWith("@@")) {
      if (hunk.lines.length > 0) {
        hunk = { anchors: [], lines: [] };
        hunks.push(hunk);
      }
      const anchor = line.slice(2).trim().replace(LINE_NUMBERS, "").trim();
      if (anchor) hunk.anchors.push(anchor);
    } else if (line.trimEnd() === "*** End of File") hunk.atEnd = true;
    // Models leave the space off a blank line of context.
    else if (/^([ +-]|$)/.test(line)) hunk.lines.push(line || " ");
    else return unexpected(line, 'a space, "-", "+" or "@@"');
  }
  return ok(hunks.filter(({ lines }) => lines.length > 0));
}

function unexpected(line: string, starts: string): Result<never> {
  return fail(`the line "${oneLine(line, 80)}" must begin with ${starts}.`);
}
