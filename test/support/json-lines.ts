/** The value on each line. Throws for a line that isn't JSON. */
export function parseJsonLines(text) {
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
