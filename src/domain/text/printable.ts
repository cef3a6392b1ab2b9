// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject

const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
/** All but tab and newline, and the marks that reorder text. */
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Untrusted text, made safe to print: no escapes, and of a line rewritten with `\r`, only the last version. */
export function printable(text: string): string {
  if (text.search(CONTROL) === -1) return text;
  const lines = text.replace(ESCAPE_SEQUENCE, "").split("\n");
  return lines.map((line) => (line.split("\r").findLast(Boolean) ?? "").replace(CONTROL, "")).join("\n");
}

/** For text that the user must judge, such as a command to approve: control characters are shown, not dropped. */
export function revealed(text: string): string {
  return text.replace(CONTROL, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
