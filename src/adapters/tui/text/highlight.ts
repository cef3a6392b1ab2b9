import type { Row } from "./row.js";
import { type Span, span, type Tone } from "./span.js";

const KEYWORDS = new Set(
  `abstract and as async await break case catch class const continue def default defer del do done elif else end enum
  esac except export extends fi final finally fn for from func function go if impl implements import in instanceof
  interface is lambda let loop match mod mut namespace new not of or package pass private protected pub public raise
  readonly return select static struct switch then throw trait try type typeof use var void when where while with yield
  SELECT FROM WHERE JOIN ON GROUP ORDER BY INSERT INTO VALUES UPDATE SET DELETE CREATE ALTER TABLE AND OR NOT AS`.split(
    /\s+/,
  ),
);
const CONSTANTS = new Set("true false null undefined nil None True False NULL".split(" "));

/** Comment syntax, by language. */
const COMMENTS: readonly (readonly [languages: RegExp, comment: string])[] = [
  [/^(py|python|sh|bash|zsh|shell|rb|ruby|ya?ml|toml|r|perl|make(file)?|dockerfile|elixir|ini)$/, "(?<!\\S)#.*"],
  [/^(sql|lua|haskell|hs)$/, "--.*"],
  [/^(html|xml|svg|vue)$/, "<!--[^]*?(?:-->|$)"],
  [/^(|te?xt|plain|md|markdown|console|log|output)$/, ""],
  [/./, "//.*|/\\*[^]*?(?:\\*/|$)"],
];
const STRING = /"""[\s\S]*?"""|`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/.source;
const DIFF_TONES: Readonly<Record<string, Tone>> = { "+": "good", "-": "bad", "@": "muted" };

/** Colours comments, strings, numbers and the keywords that most languages share. One row for each line. */
export function highlight(code: string, language: string): Row[] {
  if (language === "diff") return code.split("\n").map((line) => [span(line, DIFF_TONES[line.charAt(0)])]);
  const comment = COMMENTS.find(([languages]) => languages.test(language))?.[1];
  if (!comment) return splitLines([span(code)]);
  const spans: Span[] = [];
  let done = 0;
  for (const match of code.matchAll(new RegExp(`(${comment})|(${STRING})|(\\d[\\w.]*)|[\\w$]+`, "g"))) {
    const tone = toneOf(match, code.charAt(match.index - 1));
    if (!tone) continue;
    spans.push(span(code.slice(done, match.index)), span(match[0], tone));
    done = match.index + match[0].length;
  }
  return splitLines([...spans, span(code.slice(done))]);
}

/** Starts a new row at each line break inside the spans. */
export function splitLines(spans: readonly Span[]): Row[] {
  const rows: Span[][] = [[]];
  for (const part of spans) {
    part.text.split("\n").forEach((text, index) => {
      if (index > 0) rows.push([]);
      if (text) rows.at(-1)?.push({ ...part, text });
    });
  }
  return rows;
}

function toneOf([word, comment, string, number]: RegExpMatchArray, before: string): Tone | undefined {
  if (comment) return "muted";
  if (string) return "good";
  if (number || CONSTANTS.has(word)) return "literal";
  return KEYWORDS.has(word) && before !== "." ? "keyword" : undefined;
}
