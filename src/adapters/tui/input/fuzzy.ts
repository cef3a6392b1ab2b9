/** The items that hold each word of the query, its letters in order, best first. An empty query keeps their order. */
export function fuzzyFilter<T>(items: readonly T[], query: string, textOf: (item: T) => string): readonly T[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return items;
  const ranked: { item: T; cost: number }[] = [];
  for (const item of items) {
    const text = textOf(item).toLowerCase();
    const cost = words.reduce((sum, word) => sum + costOf(word, text), text.length / 1000);
    if (cost < Infinity) ranked.push({ item, cost });
  }
  return ranked.sort((a, b) => a.cost - b.cost).map(({ item }) => item);
}

/** Cheapest is the start of the last part of a path, then anywhere in it, then anywhere at all, then scattered. */
function costOf(word: string, text: string): number {
  const name = text.lastIndexOf("/") + 1;
  if (text.startsWith(word, name) || text.startsWith(word)) return 0;
  if (text.includes(word)) return text.includes(word, name) ? 1 : 2;
  let cost = 3;
  let next = 0;
  for (const letter of word) {
    const found = text.indexOf(letter, next);
    if (found === -1) return Infinity;
    if (found > next) cost += "/-_. ".includes(text.charAt(found - 1)) ? 0.5 : 2;
    next = found + letter.length;
  }
  return cost;
}
