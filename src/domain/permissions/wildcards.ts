/** Whether the text matches, where `*` stands for any text. */
export function matchesText(pattern: string, text: string): boolean {
  return matchesSequence([...pattern], [...text], "*", (wanted, found) => wanted === found);
}

/** Whether the path, or a folder above it, matches. `**` stands for any folders; `*` and `?` stay within a name. */
export function matchesPath(pattern: string, path: string): boolean {
  return matchesSequence([...pattern.split("/"), "**"], path.split("/"), "**", matchesName);
}

export function matchesName(pattern: string, name: string): boolean {
  return matchesSequence([...pattern], [...name], "*", (wanted, found) => wanted === "?" || wanted === found);
}

/** Goes back only to the last wildcard, so that no input makes it slow, as it can a regular expression. */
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
