// Finds secrets that text itself labels, as `env`, a JSON reply or a URL does. Nothing need be known about them.
import type { Span } from "./span.js";
import { isStandIn, looksScrambled, SECRET_STEM, secrecyOf, shareOfWords } from "./values.js";

/** No pattern here looks further than this from the place that it starts at. */
const MAX_NAME_LENGTH = 80;
const MAX_VALUE_LENGTH = 4096;
const MAX_LEAD_LENGTH = 300;
const MAX_GAP_LENGTH = 32;
/** A shorter random value is more often an id or a hash, unless it is called a password. */
const MIN_TOKEN_LENGTH = 20;
/** The last letters of a secret's name, when an assignment follows. It is all that most text is searched for. */
const UPPER_CASE_ENDING = /(?:SECRET|TOKEN|PASS|_PW|KEY|CREDENTIAL|_UR[LI]|_DSN)[A-Z0-9_]{0,20}=/g;
/** What may stand before a variable on its line: a line number, a path, a diff's sign, or a shell's keyword. */
const LEAD = /^(?:\d+\||[^\s:]+[:-]\d+[:-]|[^\s:]+:)?[-+<>#\s]*(?:export |declare -x )?$/;
/** One literal, alone on the rest of its line. A keyword argument or a command's prefix has more after it. */
const LITERAL = /^(?:"([^"$`\n]+)"|'([^'\n]+)'|([^\s"'`$(%][^\s"'`(]*)(?<![,;\\)]))(?: +#.*)?\r?(?:\n|$)/;
const URL_LOGIN = /:\/\/[^\s/:@"'`]{0,100}:([^\s/"'`]{1,300})@[\w[]/dy;
/** A name and its separator, at the end of the text that leads up to a value. */
const LABEL = /([A-Za-z_][\w.-]*)\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*\\?["']?(?:(?:Bearer|Basic|token) )?$/i;
/** Kubernetes and others list variables as pairs, where the `name` before a `value` is its label. */
const PAIR = /\bname\\?["']?: ?\\?["']?([\w.-]+)\\?["']?,?\r?\n?[^\n,]*?\bvalue\\?["']?: ?\\?["']?$/i;
/** The end of a password's name, and its value: in quotes, or else the rest of the line, if that isn't code. */
const PASSWORD_SETTING =
  /(?:pass(?:word|wd|phrase)|secret(?:_?key)?)["']? ?[:=] ?(?:"([^\s"]{10,200})"|'([^\s']{10,200})'|([^\s"'`()[\]{}<>.,;]{10,200})(?=\r?\n|$))/dgi;
const TEMPLATE = /^[$%]\(?\w+\)?s?$|[$#{]\{|\\/;
const WORD_PART = /[\w+/.~-]{16,}={0,2}/g;

/** The values of lines such as `DB_PASSWORD=postgres`, however weak. */
export function findVariableLines(text: string): Span[] {
  const spans: Span[] = [];
  for (const found of text.matchAll(UPPER_CASE_ENDING)) {
    const valueStart = found.index + found[0].length;
    const name = nameEndingAt(text, valueStart - 1);
    if (name !== name.toUpperCase() || !LEAD.test(lineBefore(text, valueStart - 1 - name.length))) continue;
    const [, double, single, bare] = LITERAL.exec(text.slice(valueStart, valueStart + MAX_VALUE_LENGTH)) ?? [];
    const value = double ?? single ?? bare ?? "";
    const start = valueStart + (bare === undefined ? 1 : 0);
    if (isStandIn(value)) continue;
    if (secrecyOf(name) === "certain") spans.push({ start, end: start + value.length });
    else spans.push(...urlPasswords(value).map((span) => shifted(span, start)));
  }
  return spans;
}

/** The values of settings such as `password: x7&Kp2!mQz`, which are too short or too odd to pass for a token. */
export function findPasswordSettings(text: string): Span[] {
  return [...text.matchAll(PASSWORD_SETTING)].flatMap(({ indices }) => {
    const [start = 0, end = 0] = indices?.slice(1).find(Boolean) ?? [];
    const value = text.slice(start, end);
    return !TEMPLATE.test(value) && looksScrambled(value) ? { start, end } : [];
  });
}

/** The random values in a word, a stretch with no space, that follow a secret's name or stand as a URL's password. */
export function findLabelledValues(text: string, word: Span): Span[] {
  const withLead = text.slice(Math.max(word.start - MAX_GAP_LENGTH, 0), word.end);
  if (!withLead.includes(":") && !withLead.includes("=")) return [];
  const part = text.slice(word.start, word.end);
  const passwords = urlPasswords(part).filter(({ start, end }) => looksGenerated(part.slice(start, end)));
  const spans = passwords.map((span) => shifted(span, word.start));
  for (const { 0: value, index } of part.matchAll(WORD_PART)) {
    const start = word.start + index;
    if (!/[:= \t"']/.test(text[start - 1] ?? "")) continue;
    const lead = text.slice(Math.max(start - MAX_NAME_LENGTH, 0), start);
    if (!(SECRET_STEM.test(lead) || /value/i.test(lead)) || !looksScrambled(value)) continue;
    if (!/["']/.test(text[start - 1] ?? "") && isIdentifier(value)) continue;
    const name = labelBefore(text, start);
    const isLongEnough = value.length >= MIN_TOKEN_LENGTH || /pass/i.test(name);
    if (isLongEnough && isSecretLabel(name)) spans.push({ start, end: start + value.length });
  }
  return spans;
}

function labelBefore(text: string, start: number): string {
  const match = (pattern: RegExp, length: number) => pattern.exec(text.slice(Math.max(start - length, 0), start))?.[1];
  const label = match(LABEL, MAX_NAME_LENGTH) ?? "";
  return /^value$/i.test(label) ? (match(PAIR, MAX_LEAD_LENGTH) ?? label) : label;
}

/** Where a value begins that more text might show to be secret. `line` ends the text so far. */
export function unfinishedValueIn(line: string): number | undefined {
  for (const { 0: separator, index } of line.matchAll(/:\/\/(?=[^\s/]*$)|[:=]/g)) {
    const name = nameEndingAt(line, line.slice(0, index).replace(/\\?["']? ?$/, "").length);
    if (separator === "://" || secrecyOf(name) || /_(?:UR[LI]|DSN)$|^[Vv]alue$/.test(name))
      return index + separator.length;
  }
  return undefined;
}

export function urlPasswords(text: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf("://"); at !== -1; at = text.indexOf("://", at + 3)) {
    const login = new RegExp(URL_LOGIN);
    login.lastIndex = at;
    const [start = 0, end = 0] = login.exec(text)?.indices?.[1] ?? [];
    const password = text.slice(start, end);
    if (!isStandIn(password) && !/^(?:\$[{(A-Z]|%[s(]|#\{)/.test(password)) spans.push({ start, end });
  }
  return spans;
}

/** Code often has a random value under a name like `key`, so a doubtful name counts only in a variable's capitals. */
function isSecretLabel(name: string): boolean {
  if (/^(?:(?:proxy-)?authorization|_auth)$/i.test(name)) return true;
  const secrecy = secrecyOf(name);
  return secrecy === "certain" || (secrecy === "possible" && /^[A-Z0-9]+_[A-Z0-9_]+$/.test(name));
}

/** A name in code, such as `testRSA2048PrivateKey`, is mostly words. */
function isIdentifier(value: string): boolean {
  return /^[A-Za-z_][\w.]*$/.test(value) && shareOfWords(value) >= (value.includes(".") ? 0.35 : 0.55);
}

/** Documentation is full of logins such as `scott:tiger`. */
function looksGenerated(password: string): boolean {
  if (/^[\w+=.~:-]{10,}$/.test(password) && looksScrambled(password)) return true;
  return /^[\w!*-]{10,}$/.test(password) && /\d[A-Za-z]/.test(password);
}

function nameEndingAt(text: string, end: number): string {
  let start = end;
  while (end - start < MAX_NAME_LENGTH && /\w/.test(text[start - 1] ?? "")) start--;
  return text.slice(start, end);
}

function lineBefore(text: string, end: number): string {
  const lead = text.slice(Math.max(end - MAX_LEAD_LENGTH, 0), end);
  return lead.slice(lead.lastIndexOf("\n") + 1);
}

function shifted({ start, end }: Span, by: number): Span {
  return { start: start + by, end: end + by };
}
