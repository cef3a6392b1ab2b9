import { urlPasswords } from "./assignments.js";
import { headerValues, OTLP_HEADER_VARIABLES } from "./otlp-headers.js";
import { findPrivateKeys } from "./private-keys.js";
import { isAlphanumeric, occurrences, type Span } from "./span.js";
import { isDistinctive, isStandIn, looksChosen, looksRandom, secrecyOf } from "./values.js";

/** Between a name and its value, in a shell, JSON, YAML or a printed object. */
const SEPARATOR = /^\\?["'\]]{0,2}[ \t]*(?:=>|[:=])[ \t]*\\?["'`]?/;
/** A setting in a query or a connection string. */
const JSON_FIELD = /"(\w+)"\s*:\s*"([^"\\]+)"/g;
const INNER_SETTING = /(?:^|[?&;, ])([A-Za-z][\w-]{0,60})=([^&;,\s]+)/g;
/** A token that stands as a URL's user, or ends a webhook's path. */
const URL_TOKEN = /:\/\/([^\s/:@]+)[:@]|hooks?[./].{0,200}\/([\w-]+)$/;
const PRINTING = /\b(?:echo|print\w*|log|puts)\b[^\n;|&]*/g;

/** Secret values that have been seen where they are kept. */
export class KnownSecrets {
  /** Hidden wherever they occur. */
  readonly #values = new Set<string>();
  /** Values such as `postgres`, by name. They are hidden only after it. */
  readonly #weakValues = new Map<string, Set<string>>();
  /** Weak passwords in URLs, by the login that they stand in, such as `://app:postgres@`. */
  readonly #weakLogins = new Map<string, string>();
  /** There can be hundreds, so they are looked up and not searched for. */
  readonly #keyLines = new Set<string>();

  /** Also adds the forms that the value takes in JSON and in a URL. */
  add(value: string): void {
    this.#values.add(value);
    this.#values.add(JSON.stringify(value).slice(1, -1));
    this.#values.add(encodeURIComponent(value.toWellFormed()));
  }

  /** Takes whatever is secret in a variable: all of its value, or a part such as the password in a URL. */
  addVariable(name: string, value: string): void {
    if (isStandIn(value)) return;
    if (this.addKeys(value)) return;
    if (OTLP_HEADER_VARIABLES.includes(name)) this.#addHeaders(name, value);
    const secrecy = secrecyOf(name);
    if (secrecy === "certain" || (secrecy === "possible" && looksChosen(value))) this.#addNamed(name, value);
    if (value.includes("://")) this.#addUrl(value);
    for (const [, inner = "", part = ""] of value.includes("=") ? value.matchAll(INNER_SETTING) : []) {
      if (secrecyOf(inner) === "certain" && !isStandIn(part)) this.#addNamed(inner, part);
    }
    for (const [, field = "", part = ""] of value.startsWith("{") ? value.matchAll(JSON_FIELD) : []) {
      if (secrecyOf(field)) this.addVariable(field, part);
    }
  }

  /** Takes the private keys in a text, so that a part of one is recognised without its header. True if it has any. */
  addKeys(text: string): boolean {
    const lines = findPrivateKeys(text).flatMap((key) => key.lines);
    for (const { start, end } of lines) this.#keyLines.add(text.slice(start, end));
    return lines.length > 0;
  }

  findValues(text: string): Span[] {
    return [...this.#values].flatMap((value) => occurrences(text, value));
  }

  findWeakValues(text: string): Span[] {
    const named = [...this.#weakValues].flatMap(([name, values]) =>
      occurrences(text, name).flatMap(({ end }) => valueAfterName(text, end, values)),
    );
    const inUrls = [...this.#weakLogins].flatMap(([login, password]) =>
      occurrences(text, login).map(({ end }) => ({ start: end - 1 - password.length, end: end - 1 })),
    );
    return [...named, ...inUrls];
  }

  /** In the output of a command such as `echo $PGPASSWORD`, a weak value stands as that name's without the name. */
  findPrintedValues(output: string, command: string): Span[] {
    const printed = new Set(command.match(PRINTING)?.flatMap((part) => part.split(/\W+/)));
    return [...printed]
      .flatMap((name) => [...(this.#weakValues.get(name) ?? [])])
      .flatMap((value) => occurrences(output, value))
      .filter(({ start, end }) => !isAlphanumeric(output[start - 1]) && !isAlphanumeric(output[end]));
  }

  findKeyLines(text: string, word: Span): Span[] {
    if (this.#keyLines.size === 0) return [];
    return [...text.slice(word.start, word.end).matchAll(/[A-Za-z0-9+/]{16,}={0,2}/g)]
      .filter(([run]) => this.#keyLines.has(run) || this.#keyLines.has(run.slice(1)))
      .map(({ 0: run, index }) => {
        // A diff's plus sign is a letter of base64 too.
        const start = word.start + index + (this.#keyLines.has(run) ? 0 : 1);
        return { start, end: word.start + index + run.length };
      });
  }

  /** Where an ending of the text begins that more text might make into a known secret. */
  unfinishedIn(text: string): number {
    let earliest = text.length;
    for (const value of [...this.#values, ...this.#keyLines]) {
      const first = value.charAt(0);
      let start = text.indexOf(first, text.length - value.length + 1);
      while (start !== -1 && !value.startsWith(text.slice(start))) start = text.indexOf(first, start + 1);
      if (start !== -1) earliest = Math.min(earliest, start);
    }
    return earliest;
  }

  #addNamed(name: string, value: string): void {
    if (isDistinctive(value)) this.add(value);
    else this.#weakValues.set(name, (this.#weakValues.get(name) ?? new Set<string>()).add(value));
  }

  #addHeaders(name: string, list: string): void {
    this.#addNamed(name, list);
    for (const value of headerValues(list)) if (isDistinctive(value)) this.add(value);
  }

  #addUrl(url: string): void {
    for (const { start, end } of urlPasswords(url)) {
      const password = url.slice(start, end);
      const decoded = password.replace(/%([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
      if (isDistinctive(decoded)) for (const form of [password, decoded]) this.add(form);
      else this.#weakLogins.set(url.slice(url.lastIndexOf("://", start), end + 1), password);
    }
    const [, user, pathEnd] = URL_TOKEN.exec(url) ?? [];
    for (const token of [user, pathEnd]) if (token && looksRandom(token)) this.add(token);
  }
}

function valueAfterName(text: string, nameEnd: number, values: ReadonlySet<string>): Span[] {
  const separator = SEPARATOR.exec(text.slice(nameEnd, nameEnd + 40))?.[0];
  if (!separator) return [];
  const start = nameEnd + separator.length;
  return [...values]
    .filter((value) => text.startsWith(value, start) && !/[\w(]/.test(text[start + value.length] ?? ""))
    .map((value) => ({ start, end: start + value.length }));
}
