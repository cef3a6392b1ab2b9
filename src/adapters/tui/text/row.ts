import { sliceColumns, textWidth } from "./cells.js";
import { muted, type Span, spaces, span, type Tone } from "./span.js";

/** One line of the screen. */
export type Row = readonly Span[];

export function rowText(row: Row): string {
  return row.map(({ text }) => text).join("");
}

export function rowWidth(row: Row): number {
  return row.reduce((width, { text }) => width + textWidth(text), 0);
}

export function sliceRow(row: Row, from: number, to: number): Row {
  let column = 0;
  return row.flatMap((part) => {
    const text = sliceColumns(part.text, from - column, to - column);
    column += textWidth(part.text);
    return text ? [{ ...part, text }] : [];
  });
}

/** Cuts a row that is too long, and marks the cut. */
export function clip(row: Row, width: number): Row {
  if (rowWidth(row) <= width) return row;
  return width < 1 ? [] : [...sliceRow(row, 0, width - 1), muted("…")];
}

/** Exactly `width` cells. */
export function fit(row: Row, width: number, align: "left" | "right" | "center" = "left"): Row {
  const kept = clip(row, width);
  const spare = width - rowWidth(kept);
  const before = { left: 0, right: spare, center: spare >> 1 }[align];
  return [spaces(before), ...kept, spaces(spare - before)];
}

/** Aligns one part to each edge. The left part is clipped if both don't fit. */
export function spread(left: Row, right: Row, width: number): Row {
  const room = width - rowWidth(right);
  if (room === width) return clip(left, width);
  return [...fit(left, room - 2), spaces(2), ...right];
}

/** A horizontal line with a title, and a remark if there is room for it. */
export function rule(width: number, title: Row = [], remark: Row = [], tone: Tone = "line"): Row {
  const left = title.length > 0 ? [span("─ ", tone), ...clip(title, width - 4), spaces(1)] : [];
  const fits = remark.length > 0 && rowWidth(left) + rowWidth(remark) + 4 <= width;
  const right = fits ? [spaces(1), ...remark, span(" ─", tone)] : [];
  return [...left, span("─".repeat(Math.max(0, width - rowWidth(left) - rowWidth(right))), tone), ...right];
}

export function joined(parts: readonly Row[], separator: Span): Row {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? [separator, ...part] : part));
}

/** Puts `first` before the first row, and `rest` (blank by default) before the others. */
export function hang(rows: readonly Row[], first: Row, rest: Row = [spaces(rowWidth(first))]): Row[] {
  return rows.map((row, index) => [...(index === 0 ? first : rest), ...row]);
}

export function indent(rows: readonly Row[], width = 2): Row[] {
  return hang(rows, [spaces(width)]);
}

/** Exactly `height` rows. */
export function fill(rows: readonly Row[], height: number): Row[] {
  return Array.from({ length: Math.max(0, height) }, (_, index) => rows[index] ?? []);
}
