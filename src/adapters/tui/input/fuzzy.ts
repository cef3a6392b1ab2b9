interface Ranked<T> {
  readonly item: T;
  readonly cost: number;
}

/** The `max` best items that hold each word of the query, its letters in order. An empty query keeps their order. */
export function fuzzyFilter<T>(items: readonly T[], query: string, textOf: (item: T) => string, max = Infinity): T[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return items.slice(0, max);
  const best = (all: Ranked<T>[]) => all.sort((a, b) => a.cost - b.cost).slice(0, max);
  let ranked: Ranked<T>[] = [];
  let worst = Infinity;
  for (const item of items) {
    const text = textOf(item).toLowerCase();
    let cost = text.length / 1000;
    for (const word of words) cost += costOf(word, text);
    if (cost >= worst) continue;
    ranked.push({ item, cost });
    // Sorting now and then keeps the list short, however many items match.
    if (ranked.length < 2 * max) continue;
    ranked = best(ranked);
    worst = ranked.at(-1)?.cost ?? worst;
  }
  return best(ranked).map(({ item }) => item);
}

/** Lower is better: a match at the start of a file's name, then inside it, then anywhere, then scattered. */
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
