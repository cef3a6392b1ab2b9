import type { Size } from "../geometry.js";
import type { Frame } from "../layout/frame.js";
import { cellWidth, graphemes } from "../text/cells.js";
import type { Row } from "../text/row.js";
import { type BlessedScreen, type CellLine, openScreen } from "./blessed-screen.js";
import { attributeOf, type Theme } from "./palette.js";

const BLANK = attributeOf({}, "none");
/** An attribute that no real cell has. It forces blessed to redraw a cell. */
const STALE = -1;

/** Copies frames into blessed's cells. Blessed computes the minimal update for the terminal. */
export class Canvas {
  readonly #screen: BlessedScreen;
  /** The rows that hold a character whose width terminals disagree on. */
  readonly #ambiguousRows = new Set<number>();
  #output = "";

  constructor(size: Size) {
    this.#screen = openScreen(size, (text) => {
      this.#output += text;
    });
  }

  /** Returns what to write to the terminal. The first frame clears it. */
  draw({ rows, cursor }: Frame, theme: Theme): string {
    const { lines, olines, program } = this.#screen;
    lines.forEach((line, y) => {
      const ambiguous = fillLine(line, rows[y] ?? [], theme);
      if (line.dirty && (ambiguous || this.#ambiguousRows.has(y))) for (const cell of olines[y] ?? []) cell[0] = STALE;
      if (ambiguous) this.#ambiguousRows.add(y);
      else this.#ambiguousRows.delete(y);
    });
    program.hideCursor();
    this.#screen.render();
    if (cursor) {
      program.cup(cursor.y, cursor.x);
      program.showCursor();
    }
    program.flush();
    const output = this.#output;
    this.#output = "";
    return output;
  }
}

/**
 * The second cell of a wide character holds a move to the next column, so that the rest of the row is in place however
 * wide the terminal drew it. Characters without width, controls among them, get no cell. Returns whether any character
 * was wide or joined.
 */
function fillLine(line: CellLine, row: Row, theme: Theme): boolean {
  let x = 0;
  let ambiguous = false;
  const put = (attribute: number, text: string) => {
    const cell = line[x++];
    if (!cell || (cell[0] === attribute && cell[1] === text)) return;
    cell[0] = attribute;
    cell[1] = text;
    line.dirty = true;
  };
  for (const part of row) {
    const attribute = attributeOf(part, theme);
    for (const grapheme of graphemes(part.text)) {
      const width = cellWidth(grapheme);
      if (width === 0 || x + width > line.length) continue;
      if (width === 1 && grapheme.length === 1) {
        put(attribute, grapheme);
        continue;
      }
      const onward = `\x1b[${x + width + 1}G`;
      put(attribute, `\x1b[${width}X${grapheme}${width === 1 ? onward : ""}`);
      if (width === 2) put(attribute, onward);
      ambiguous = true;
    }
  }
  while (x < line.length) put(BLANK, " ");
  return ambiguous;
}
