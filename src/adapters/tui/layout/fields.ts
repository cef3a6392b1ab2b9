/** Drops whole fields, the highest `rank` first, until the rest fit with `gap` cells between them. */
export function fieldsThatFit<Field extends { readonly rank: number; readonly width: number }>(
  fields: readonly Field[],
  width: number,
  gap: number,
): Field[] {
  const kept = fields.filter((field) => field.width > 0);
  while (kept.length > 1 && kept.reduce((sum, field) => sum + field.width + gap, -gap) > width) {
    const last = Math.max(...kept.map(({ rank }) => rank));
    kept.splice(
      kept.findLastIndex(({ rank }) => rank === last),
      1,
    );
  }
  return kept;
}
