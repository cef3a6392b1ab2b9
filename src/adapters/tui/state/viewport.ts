import type { Row } from "../text/row.js";

/** Numbered entries, laid out on demand. */
export interface Pages {
  readonly first: number;
  readonly end: number;
  rowsAt(number: number): readonly Row[];
}

interface Place {
  readonly entry: number;
  readonly row: number;
}

/** A window on a transcript. It lays out only the entries in view, so a frame's cost doesn't grow with the rest. */
export class Viewport {
  /** Undefined while it follows the end. */
  #top: Place | undefined;
  #owed = 0;

  get following(): boolean {
    return this.#top === undefined;
  }

  scroll(rows: number): void {
    this.#owed += rows;
  }

  toStart(): void {
    this.#top = { entry: 0, row: 0 };
    this.#owed = 0;
  }

  follow(): void {
    this.#top = undefined;
    this.#owed = 0;
  }

  /** At most `height` rows. */
  look(pages: Pages, height: number): Row[] {
    const lastPage = shift(pages, { entry: pages.end, row: 0 }, -height);
    const wanted = shift(pages, this.#top ? within(pages, this.#top) : lastPage, this.#owed);
    const above = wanted.entry < lastPage.entry || (wanted.entry === lastPage.entry && wanted.row < lastPage.row);
    this.#top = above ? wanted : undefined;
    this.#owed = 0;
    const rows: Row[] = [];
    for (let { entry, row } = this.#top ?? lastPage; entry < pages.end && rows.length < height; entry++, row = 0) {
      rows.push(...pages.rowsAt(entry).slice(row, row + height - rows.length));
    }
    return rows;
  }
}

/** The place may have been dropped, or its entry laid out shorter, since it was noted. */
function within(pages: Pages, { entry, row }: Place): Place {
  if (entry < pages.first) return { entry: pages.first, row: 0 };
  return { entry, row: Math.max(0, Math.min(row, pages.rowsAt(entry).length - 1)) };
}

function shift(pages: Pages, from: Place, rows: number): Place {
  let { entry } = from;
  let row = from.row + rows;
  while (row < 0 && entry > pages.first) row += pages.rowsAt(--entry).length;
  while (entry < pages.end && row >= pages.rowsAt(entry).length) row -= pages.rowsAt(entry++).length;
  return { entry, row: Math.max(0, row) };
}
