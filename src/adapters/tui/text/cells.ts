import { eastAsianWidth } from "get-east-asian-width";
import { once } from "../../../domain/once.js";

/** Latin text and the symbols that the view draws with: each is one UTF-16 unit, one grapheme and one cell. */
const NARROW =
  /^[ -~\u00a0-\u00ac\u00ae-\u02ff\u2010-\u2027\u2030-\u205e\u2190-\u22ff\u2500-\u25fc\u2713-\u2718\u2800-\u28ff]*$/;
/** Without one of these, each code point is a grapheme, and the segmenter, which is slow to start, isn't needed. */
const JOINING = /[\p{M}\p{Cf}\p{Regional_Indicator}\p{Emoji_Modifier}\u0e33\u0eb3\u1100-\u11ff\uff9e\uff9f]/u;
const INVISIBLE = /^[\p{Cc}\p{Cf}\p{Mn}\p{Me}\p{Zl}\p{Zp}]+$/u;
const EMOJI = /^\p{Emoji_Presentation}|^\p{Emoji}[\ufe0f\p{Emoji_Modifier}]/u;
/** The segmenter is quadratic in the length of its input, so it is fed this much at a time. */
const WINDOW = 256;
const segmenter = once(() => new Intl.Segmenter());

export function graphemes(text: string): string[] {
  if (NARROW.test(text) || !JOINING.test(text)) return [...text];
  const points = [...text];
  const found: string[] = [];
  for (let start = 0; start < points.length; start += WINDOW) {
    const piece = (found.pop() ?? "") + points.slice(start, start + WINDOW).join("");
    for (const { segment } of segmenter().segment(piece)) found.push(segment);
  }
  return found;
}

/** The width that wrapping, the cursor and the canvas all use. Control characters have none. */
export function cellWidth(grapheme: string): 0 | 1 | 2 {
  const point = grapheme.codePointAt(0) ?? 0;
  if (grapheme.length === 1 && ((point >= 0x20 && point < 0x7f) || NARROW.test(grapheme))) return 1;
  if (INVISIBLE.test(grapheme)) return 0;
  return EMOJI.test(grapheme) ? 2 : eastAsianWidth(point);
}

export function textWidth(text: string): number {
  if (NARROW.test(text)) return text.length;
  return graphemes(text).reduce((width, grapheme) => width + cellWidth(grapheme), 0);
}

/** The part of the text that starts in the columns from `from`, and ends before `to`. */
export function sliceColumns(text: string, from: number, to: number): string {
  if (NARROW.test(text)) return text.slice(Math.max(0, from), Math.max(0, to));
  let column = 0;
  let kept = "";
  for (const grapheme of graphemes(text)) {
    const start = column;
    column += cellWidth(grapheme);
    if (column > to) break;
    if (start >= from) kept += grapheme;
  }
  return kept;
}
