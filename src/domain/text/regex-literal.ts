/** A pattern that matches just this text, in JavaScript and in ripgrep. */
export function regexLiteral(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
