/**
 * Whether the items match a pattern in which `wildcard` stands for any run of them. It backtracks only to the last
 * wildcard, so no input makes it slow.
 */
export function matchesSequence<Token>(
  pattern: readonly Token[],
  items: readonly string[],
  wildcard: NoInfer<Token>,
  accepts: (wanted: Token, found: string) => boolean,
): boolean {
  let next = 0;
  let retry: { next: number; at: number } | undefined;
  for (let at = 0; at < items.length; ) {
    const wanted = pattern[next];
    if (wanted === wildcard) retry = { next: ++next, at };
    else if (wanted !== undefined && accepts(wanted, items[at] as string)) [next, at] = [next + 1, at + 1];
    else if (retry) [next, at] = [retry.next, ++retry.at];
    else return false;
  }
  return pattern.slice(next).every((rest) => rest === wildcard);
}
