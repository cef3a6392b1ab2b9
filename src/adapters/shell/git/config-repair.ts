import { type ConfigEntry, parseConfig } from "./config-file.js";

export interface ConfigRepair {
  readonly text: string;
  /** The keys that were put back. Empty if the text couldn't be read, and was put back whole. */
  readonly keys: readonly string[];
}

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

type Judge = (entry: ConfigEntry) => boolean;

/** The text `now` with each key that isn't harmless as it was `before`. Undefined if that is so already. */
export function repairConfig(before: string, now: string, isHarmless: Judge): ConfigRepair | undefined {
  const old = parseConfig(before) ?? [];
  const current = parseConfig(now);
  if (!current) return { text: before, keys: [] };
  const keys = changedKeys(old, current, isHarmless);
  if (keys.length === 0) return undefined;

  const text = withKeysFrom(old, keys, now, current);
  const result = parseConfig(text);
  const isSound = result && changedKeys(old, result, isHarmless).length === 0;
  return { text: isSound ? text : before, keys };
}

function changedKeys(old: readonly ConfigEntry[], current: readonly ConfigEntry[], isHarmless: Judge): string[] {
  const [was, is] = [byKey(old), byKey(current)];
  const values = (entries: readonly ConfigEntry[] = []) => JSON.stringify(entries.map(({ value }) => value));
  const risky = (entries: readonly ConfigEntry[] = []) => values(entries.filter((entry) => !isHarmless(entry)));
  return [...new Set([...is.keys(), ...was.keys()])].filter((key) => risky(was.get(key)) !== risky(is.get(key)));
}

function byKey(entries: readonly ConfigEntry[]): Map<string, ConfigEntry[]> {
  const groups = new Map<string, ConfigEntry[]>();
  for (const entry of entries) groups.get(entry.key)?.push(entry) ?? groups.set(entry.key, [entry]);
  return groups;
}

/** Each old line takes the place of a current one with its key, or else goes to the end. No other byte changes. */
function withKeysFrom(
  old: readonly ConfigEntry[],
  keys: readonly string[],
  text: string,
  current: readonly ConfigEntry[],
): string {
  const changed = new Set(keys);
  const unplaced = byKey(old.filter(({ key }) => changed.has(key)));
  const emptied = new Set(current.map(({ header }) => header));
  const edits: Edit[] = [];
  for (const entry of current) {
    const replacement = unplaced.get(entry.key)?.shift();
    if (replacement) edits.push({ start: entry.start, end: entry.start + entry.text.length, text: replacement.text });
    if (replacement || !changed.has(entry.key)) emptied.delete(entry.header);
    else edits.push(removal(text, entry));
  }
  const edited = applied(text, [...edits, ...[...emptied].map((header) => removal(text, header))]);

  const added = [...unplaced.values()].flat().map((entry) => `${entry.header.text}\n\t${entry.text}\n`);
  const separator = added.length > 0 && /[^\n]$/.test(edited) ? "\n" : "";
  return edited + separator + added.join("");
}

/** Takes the whole line, if nothing else is on it. */
function removal(text: string, span: ConfigEntry["header"]): Edit {
  const end = span.start + span.text.length;
  const lineStart = text.lastIndexOf("\n", span.start) + 1;
  const lineEnd = text.indexOf("\n", end) + 1 || text.length;
  const isAlone = (text.slice(lineStart, span.start) + text.slice(end, lineEnd)).trim() === "";
  return isAlone ? { start: lineStart, end: lineEnd, text: "" } : { start: span.start, end, text: "" };
}

function applied(text: string, edits: readonly Edit[]): string {
  let result = "";
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return result + text.slice(position);
}
