/** The width of columns side by side, with `gap` cells between them. */
export function totalWidth(widths: readonly number[], gap: number): number {
  return widths.reduce((sum, width) => sum + width + gap, -gap);
}

/** Narrows the widest columns until all fit. Undefined if one would have to go below `narrowest`. */
export function narrowedToFit(
  natural: readonly number[],
  width: number,
  gap: number,
  minWidth: number,
): number[] | undefined {
  const widths = [...natural];
  for (let excess = totalWidth(widths, gap) - width; excess > 0; excess--) {
    const maxWidth = Math.max(...widths);
    if (maxWidth <= minWidth) return undefined;
    widths[widths.indexOf(maxWidth)] = maxWidth - 1;
  }
  return widths;
}

/** Drops whole fields, the highest `rank` first, until the rest fit. */
export function fieldsThatFit<Field extends { readonly rank: number; readonly width: number }>(
  fields: readonly Field[],
  width: number,
  gap: number,
): Field[] {
  const kept = fields.filter((field) => field.width > 0);
  const widths = () => kept.map((field) => field.width);
  while (kept.length > 1 && totalWidth(widths(), gap) > width) {
    const ranks = kept.map(({ rank }) => rank);
    kept.splice(ranks.lastIndexOf(Math.max(...ranks)), 1);
  }
  return kept;
}
