import { tryOr } from "../../base/files/file-failures.js";

/** A span of a configuration file. */
interface Span {
  readonly start: number;
  readonly text: string;
}

export interface ConfigEntry extends Span {
  /** As `git config --list` gives it: all in lower case but for a quoted subsection. */
  readonly key: string;
  /** Undefined for a name that stands alone, which means true. */
  readonly value: string | undefined;
  readonly header: Span;
}

const BYTE_ORDER_MARK = /^(?:\xef\xbb\xbf|\ufeff)/;
const BLANK_OR_COMMENT = /[ \t\r\n]+|[#;][^\n]*/y;
const HEADER = /\[([a-z0-9.-]+)(?:[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/iy;
const ESCAPE = /\\(?:[tbn\\"]|\r?\n)/.source;
const VALUE = `(?:[^"\\\\#;\\n]|${ESCAPE}|"(?:[^"\\\\\\n]|${ESCAPE})*")*`;
const ENTRY = new RegExp(`([A-Za-z][A-Za-z0-9-]*)[ \\t]*(?:=(${VALUE})(?:[#;][^\\n]*)?|\\r(?=\\n))?(?=\\n|$)`, "y");
const ESCAPED: Readonly<Record<string, string>> = { t: "\t", b: "\b", n: "\n", "\\": "\\", '"': '"' };

/** Reads git's configuration syntax without following includes. Undefined for text that git might read otherwise. */
export function parseConfig(text: string): ConfigEntry[] | undefined {
  // Git cuts a key short at a NUL, and so would see another key than we do.
  if (text.includes("\0")) return undefined;
  const entries: ConfigEntry[] = [];
  let section: { prefix: string; header: Span } | undefined;
  let start = BYTE_ORDER_MARK.exec(text)?.[0].length ?? 0;

  function matchHere(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = start;
    // A value of many megabytes overflows the stack of the regular expression.
    return tryOr(null, () => pattern.exec(text));
  }

  while (start < text.length) {
    const header = matchHere(HEADER);
    const entry = matchHere(ENTRY);
    const token = header ?? entry ?? matchHere(BLANK_OR_COMMENT);
    if (!token) return undefined;
    const span = { start, text: token[0] };
    if (header) section = { prefix: prefixOf(header), header: span };
    if (entry) {
      if (!section) return undefined;
      const [, name = "", value] = entry;
      const key = section.prefix + name.toLowerCase();
      entries.push({ ...span, key, value: value && unquoted(value), header: section.header });
    }
    start += span.text.length;
  }
  return entries;
}

function prefixOf([, name = "", subsection]: RegExpExecArray): string {
  const section = `${name.toLowerCase()}.`;
  return subsection === undefined ? section : `${section}${subsection.replace(/\\(.)/gs, "$1")}.`;
}

/** Blanks outside quotes count only between other characters. */
function unquoted(raw: string): string {
  let value = "";
  let blanks = "";
  let isQuoted = false;
  for (const [piece] of raw.matchAll(/\\\r?\n|\\?./gs)) {
    if (!isQuoted && /^[ \t\r]$/.test(piece)) {
      if (value) blanks += piece;
      continue;
    }
    value += blanks;
    blanks = "";
    if (piece === '"') isQuoted = !isQuoted;
    else value += piece.startsWith("\\") ? (ESCAPED[piece.slice(1)] ?? "") : piece;
  }
  return value;
}
