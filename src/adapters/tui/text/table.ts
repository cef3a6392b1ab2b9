import { narrowedToFit } from "./columns.js";
import { fit, hang, joined, type Row, rowText, rowWidth } from "./row.js";
import { muted, spaces, span } from "./span.js";
import { wrap } from "./wrap.js";

export interface Table {
  readonly header: readonly Row[];
  readonly body: readonly (readonly Row[])[];
  readonly align: readonly ("left" | "right" | "center" | null)[];
}

const GAP = 3;
const NARROWEST_COLUMN = 8;

/** Wraps the widest columns until the table fits. Where it can't, each row becomes a list of its fields. */
export function tableRows(table: Table, width: number): Row[] {
  const { header, body, align } = table;
  const natural = header.map((_, at) => Math.max(...[header, ...body].map((cells) => rowWidth(cells[at] ?? []))));
  const widths = narrowedToFit(natural, width, GAP, NARROWEST_COLUMN);
  if (!widths) return fieldLists(table, width);
  const rowsOf = (cells: readonly Row[]): Row[] => {
    const columns = widths.map((own, at) => wrap(cells[at] ?? [], own));
    return Array.from({ length: Math.max(...columns.map((column) => column.length)) }, (_, line) => {
      const parts = widths.map((own, at) => fit(columns[at]?.[line] ?? [], own, align[at] ?? "left"));
      return joined(parts, span(" │ ", "line"));
    });
  };
  const divider = span(widths.map((own) => "─".repeat(own)).join("─┼─"), "line");
  return [...rowsOf(header), [divider], ...body.flatMap(rowsOf)];
}

function fieldLists({ header, body }: Table, width: number): Row[] {
  return body.flatMap((cells) => {
    const fields = cells.flatMap((cell, at) => wrap([muted(`${rowText(header[at] ?? [])}: `), ...cell], width - 2));
    return hang(fields, [muted("•"), spaces(1)]);
  });
}
