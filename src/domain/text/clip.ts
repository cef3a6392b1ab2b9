/** The first `max` UTF-16 units or one fewer, so that no character is split. */
export function head(text: string, max: number): string {
  if (text.length <= max) return text;
  return text.slice(0, startsInsideCharacter(text, max) ? max - 1 : max);
}

export function tail(text: string, max: number): string {
  if (text.length <= max) return text;
  const start = text.length - max;
  return text.slice(startsInsideCharacter(text, start) ? start + 1 : start);
}

/** Keeps both ends, and says between them what is missing. */
export function clipMiddle(text: string, max: number, remedy = ""): string {
  if (text.length <= max) return text;
  const half = Math.floor(max / 2);
  const gap = `[${text.length - 2 * half} characters cut${remedy && `. ${remedy}`}]`;
  return `${head(text, half)}\n${gap}\n${tail(text, half)}`;
}

export function oneLine(text: string, max: number): string {
  const line = head(text, max * 8)
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= max ? line : `${head(line, max - 1)}…`;
}

function startsInsideCharacter(text: string, index: number): boolean {
  const unit = text.charCodeAt(index);
  return unit >= 0xdc00 && unit <= 0xdfff;
}
