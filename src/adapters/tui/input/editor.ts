import { graphemes, sliceColumns, textWidth } from "../text/cells.js";
import { CHIP } from "./pastes.js";

/** Text being edited. The cursor is an index into it, and never inside a grapheme or a paste chip. */
export interface Draft {
  readonly text: string;
  readonly cursor: number;
  /** What was cut last, for ctrl+y. */
  readonly killed: string;
}

export const EMPTY_DRAFT: Draft = { text: "", cursor: 0, killed: "" };

type Motion = (draft: Draft) => number;
type Edit = (draft: Draft) => Draft;

const WORD = /^[\p{L}\p{N}_]/u;
const NOT_SPACE = /\S/;

const lineStart: Motion = ({ text, cursor }) => text.slice(0, cursor).lastIndexOf("\n") + 1;
const lineEnd: Motion = ({ text, cursor }) => `${text}\n`.indexOf("\n", cursor);
const left: Motion = (draft) => Math.max(0, draft.cursor - (unitsBefore(draft)[0]?.length ?? 1));
const right: Motion = (draft) => Math.min(draft.text.length, draft.cursor + (unitsAfter(draft)[0]?.length ?? 1));
const wordRight: Motion = (draft) => Math.max(right(draft), draft.cursor + wordLength(unitsAfter(draft), WORD));
const wordLeft = (draft: Draft, word = WORD) =>
  Math.min(left(draft), draft.cursor - wordLength(unitsBefore(draft), word));

function move(motion: Motion): Edit {
  return (draft) => ({ ...draft, cursor: motion(draft) });
}

function kill(motion: Motion): Edit {
  return (draft) => {
    const to = motion(draft);
    const killed = draft.text.slice(Math.min(to, draft.cursor), Math.max(to, draft.cursor));
    return { ...replace(draft, to, ""), killed: killed || draft.killed };
  };
}

const BINDINGS: readonly (readonly [keys: string, edit: Edit])[] = [
  ["left ctrl+b", move(left)],
  ["right ctrl+f", move(right)],
  ["home ctrl+a", move(lineStart)],
  ["end ctrl+e", move(lineEnd)],
  ["alt+b alt+left ctrl+left", move(wordLeft)],
  ["alt+f alt+right ctrl+right", move(wordRight)],
  ["backspace", (draft) => replace(draft, left(draft), "")],
  ["delete ctrl+d", (draft) => replace(draft, right(draft), "")],
  ["ctrl+w", kill((draft) => wordLeft(draft, NOT_SPACE))],
  ["alt+backspace", kill(wordLeft)],
  ["alt+d", kill(wordRight)],
  ["ctrl+u", kill((draft) => Math.min(left(draft), lineStart(draft)))],
  ["ctrl+k", kill((draft) => Math.max(right(draft), lineEnd(draft)))],
  ["ctrl+y", (draft) => insert(draft, draft.killed)],
  ["ctrl+j alt+enter shift+enter", (draft) => insert(draft, "\n")],
];
const EDITS = new Map(BINDINGS.flatMap(([keys, action]) => keys.split(" ").map((key) => [key, action] as const)));

/** Returns the same draft if the key has no binding. */
export function edit(draft: Draft, key: string): Draft {
  return EDITS.get(key)?.(draft) ?? draft;
}

export function insert(draft: Draft, text: string): Draft {
  return replace(draft, draft.cursor, text);
}

/** Replaces what lies between the cursor and `to`. */
export function replace(draft: Draft, to: number, text: string): Draft {
  const before = draft.text.slice(0, Math.min(to, draft.cursor)) + text;
  return snapToBoundary({
    ...draft,
    text: before + draft.text.slice(Math.max(to, draft.cursor)),
    cursor: before.length,
  });
}

/** The same column of the line above or below, if there is such a line. */
export function moveByLine(draft: Draft, step: -1 | 1): Draft | undefined {
  const cursor = step < 0 ? lineStart(draft) - 1 : lineEnd(draft) + 1;
  if (cursor < 0 || cursor > draft.text.length) return undefined;
  const column = textWidth(draft.text.slice(lineStart(draft), draft.cursor));
  const start = lineStart({ ...draft, cursor });
  const line = draft.text.slice(start, lineEnd({ ...draft, cursor }));
  return snapToBoundary({ ...draft, cursor: start + sliceColumns(line, 0, column).length });
}

/** An edit can fuse its neighbours into one grapheme, so the cursor moves on to the next boundary. */
function snapToBoundary(draft: Draft): Draft {
  let cursor = lineStart(draft);
  for (const unit of units(draft.text.slice(cursor, lineEnd(draft)))) {
    if (cursor >= draft.cursor) break;
    cursor += unit.length;
  }
  return { ...draft, cursor };
}

function units(text: string): string[] {
  return text.split(CHIP).flatMap((part, index) => (index % 2 === 1 ? [part] : graphemes(part)));
}

/** The units before the cursor in its line, nearest first. */
function unitsBefore(draft: Draft): string[] {
  return units(draft.text.slice(lineStart(draft), draft.cursor)).reverse();
}

function unitsAfter(draft: Draft): string[] {
  return units(draft.text.slice(draft.cursor, lineEnd(draft)));
}

/** The length of the first word, with whatever comes before it. */
function wordLength(ahead: readonly string[], word: RegExp): number {
  const start = ahead.findIndex((unit) => word.test(unit));
  const end = ahead.findIndex((unit, index) => index > start && !word.test(unit));
  return ahead.slice(0, start === -1 || end === -1 ? undefined : end).join("").length;
}
