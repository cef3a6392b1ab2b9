import type { Row } from "../text/row.js";

/** Numbered entries, laid out on demand. */
export interface EntryRows {
  readonly first: number;
  readonly end: number;
  rowsAt(number: number): readonly Row[];
}

interface Position {
  readonly entry: number;
  readonly row: number;
}

/** A window on a transcript. It lays out only the entries in view, so a frame's cost doesn't grow with the rest. */
export class Viewport {
  /** The first visible row, or undefined while the viewport follows the end. */
  #top: Position | undefined;
  #pendingScroll = 0;

  get following(): boolean {
    return this.#top === undefined;
  }

  scroll(rows: number): void {
    this.#pendingScroll += rows;
  }

  toStart(): void {
    this.#top = { entry: 0, row: 0 };
    this.#pendingScroll = 0;
  }

  follow(): void {
    this.#top = undefined;
    this.#pendingScroll = 0;
  }

  /** At most `height` rows. */
  visibleRows(pages: EntryRows, height: number): Row[] {
    const lastPage = shift(pages, { entry: pages.end, row: 0 }, -height);
    const wanted = shift(pages, this.#top ? within(pages, this.#top) : lastPage, this.#pendingScroll);
    const above = wanted.entry < lastPage.entry || (wanted.entry === lastPage.entry && wanted.row < lastPage.row);
    this.#top = above ? wanted : undefined;
    this.#pendingScroll = 0;
    const rows: Row[] = [];
    for (let { entry, row } = this.#top ?? lastPage; entry < pages.end && rows.length < height; entry++, row = 0) {
      rows.push(...pages.rowsAt(entry).slice(row, row + height - rows.length));
    }
    return rows;
  }
}

/** Clamps a saved position, whose entry may since have been dropped or become shorter. */
function within(pages: EntryRows, { entry, row }: Position): Position {
  if (entry < pages.first) return { entry: pages.first, row: 0 };
  return { entry, row: Math.max(0, Math.min(row, pages.rowsAt(entry).length - 1)) };
}

function shift(pages: EntryRows, from: Position, rows: number): Position {
  let { entry } = from;
  let row = from.row + rows;
  while (row < 0 && entry > pages.first) row += pages.rowsAt(--entry).length;
  while (entry < pages.end && row >= pages.rowsAt(entry).length) row -= pages.rowsAt(entry++).length;
  return { entry, row: Math.max(0, row) };
}
