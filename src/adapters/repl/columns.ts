/** Aligns rows of cells. Only the last column should hold text of uncertain width. */
export function columns(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const padded = rows.map((row) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)));
  return padded.map((row) => row.join("  ").trimEnd()).join("\n");
}
