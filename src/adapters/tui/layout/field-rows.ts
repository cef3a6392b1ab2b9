import type { Point, Size } from "../geometry.js";
import type { Draft } from "../input/editor.js";
import { CHIP } from "../input/pastes.js";
import { cellWidth, graphemes, textWidth } from "../text/cells.js";
import { clip, hang, type Row } from "../text/row.js";
import { muted, span, strong } from "../text/span.js";
import { TAB } from "../text/untrusted-text.js";
import { rowStarts } from "../text/wrap.js";

const PROMPT = [strong("› ", "accent")];

export interface Field {
  readonly rows: readonly Row[];
  readonly cursor: Point;
}

interface FieldOptions extends Size {
  readonly placeholder: string;
  readonly secret?: boolean;
}

/** The draft, wrapped, and scrolled so that the cursor's row is among at most `height`. */
export function fieldRows(draft: Draft, { width, height, placeholder, secret }: FieldOptions): Field {
  if (draft.text === "") return { rows: [clip([...PROMPT, muted(placeholder)], width)], cursor: { x: 2, y: 0 } };
  const rows: Row[] = [];
  let cursor: Point = { x: 0, y: 0 };
  // Lines further from the cursor than the field is high can't be in view.
  const lines = draft.text.split("\n");
  const first = Math.max(0, draft.text.slice(0, draft.cursor).split("\n").length - 2 - height);
  let offset = lines.slice(0, first).reduce((sum, line) => sum + line.length + 1, 0);
  for (const line of lines.slice(first, first + 2 * height + 2)) {
    const cells = cellsOf(line, secret);
    rowStarts(cells, Math.max(2, width - 4), "words").forEach((start, index, starts) => {
      const own = cells.slice(start, starts[index + 1]);
      let x = 0;
      for (const cell of [...own, undefined]) {
        if (offset <= draft.cursor) cursor = { x, y: rows.length };
        x += cell?.width ?? 0;
        offset += cell?.length ?? 0;
      }
      rows.push(own.map(({ text, chip }) => span(text, chip ? "accent" : undefined)));
    });
    offset++;
  }
  const top = Math.max(0, Math.min(cursor.y - (height >> 1), rows.length - height));
  const shown = hang(rows.slice(top, top + height), top > 0 ? [muted("↑ ")] : PROMPT);
  return { rows: shown, cursor: { x: cursor.x + 2, y: cursor.y - top } };
}

function cellsOf(line: string, secret = false) {
  return line.split(CHIP).flatMap((part, index) =>
    graphemes(part).map((grapheme) => {
      const text = secret ? "•" : grapheme === "\t" ? TAB : grapheme;
      const width = text === TAB ? textWidth(TAB) : cellWidth(text);
      return { text, width, length: grapheme.length, chip: index % 2 === 1 };
    }),
  );
}
