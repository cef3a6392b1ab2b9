import type { Choice } from "../../../ports/view.js";
import { textWidth } from "../text/cells.js";
import { clip, fit, type Row, spread } from "../text/row.js";
import { muted, spaces, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";

/** The first index of a window of `height` items that keeps `selected` near its middle. */
export function windowStart(total: number, selected: number, height: number): number {
  return Math.max(0, Math.min(selected - (height >> 1), total - height));
}

/** Labels and hints in two columns, around the selected item. */
export function listRows(
  items: readonly Omit<Choice, "value">[],
  selected: number,
  width: number,
  height: number,
): Row[] {
  const start = windowStart(items.length, selected, height);
  const shown = items
    .slice(start, start + height)
    .map((item) => ({ name: label(item.label), hint: label(item.hint ?? "") }));
  const longest = (texts: readonly string[]) => Math.max(0, ...texts.map(textWidth));
  const hints = longest(shown.map(({ hint }) => hint));
  const column = Math.min(longest(shown.map(({ name }) => name)), Math.max(width >> 1, width - hints - 8));
  return shown.map(({ name, hint }, index) => {
    const chosen = start + index === selected;
    const title = fit([chosen ? strong(name, "accent") : span(name)], column);
    const row = [
      chosen ? strong("▸ ", "accent") : spaces(2),
      ...title,
      span(hint && `   ${hint}`, chosen ? undefined : "muted"),
    ];
    const counted = index === shown.length - 1 && items.length > height;
    return counted ? spread(row, [muted(`${selected + 1}/${items.length}`)], width - 1) : clip(row, width - 1);
  });
}
