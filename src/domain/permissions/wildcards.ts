import { matchesSequence } from "../text/matches-sequence.js";

/** Whether the text matches, where `*` stands for any text. */
export function matchesText(pattern: string, text: string): boolean {
  return matchesSequence([...pattern], [...text], "*", (wanted, found) => wanted === found);
}

/** Whether the path, or a folder above it, matches. `**` stands for any folders; `*` and `?` stay within a name. */
export function matchesPath(pattern: string, path: string): boolean {
  return matchesSequence([...pattern.split("/"), "**"], path.split("/"), "**", matchesName);
}

export function matchesName(pattern: string, name: string): boolean {
  // Most names differ in the part after the last wildcard, which is quick to compare.
  const ending = pattern.slice(Math.max(pattern.lastIndexOf("*"), pattern.lastIndexOf("?")) + 1);
  if (ending === pattern || !name.endsWith(ending)) return name === pattern;
  return matchesSequence([...pattern], [...name], "*", (wanted, found) => wanted === "?" || wanted === found);
}
