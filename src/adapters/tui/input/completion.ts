import type { CommandHelp } from "../../../ports/view.js";
import { type Draft, replace } from "./editor.js";
import { fuzzyFilter } from "./fuzzy.js";

export interface Suggestion {
  readonly label: string;
  readonly hint?: string;
  /** What replaces the word being typed. */
  readonly text: string;
  /** A command that needs no argument: Enter runs it at once. */
  readonly complete?: boolean;
}

/** The `/command` or `@path` that ends at the cursor. */
export interface Trigger {
  readonly sign: "/" | "@";
  readonly query: string;
  readonly start: number;
}

const MOST_FILES = 100;

export function triggerAt({ text, cursor }: Draft): Trigger | undefined {
  const before = text.slice(0, cursor);
  if (/^\/[^\s/]*$/.test(before)) return { sign: "/", query: before.slice(1), start: 0 };
  const mention = /(?<!\S)@(?:"([^"\n]*)|([^\s"]*))$/.exec(before);
  return mention ? { sign: "@", query: mention[1] ?? mention[2] ?? "", start: mention.index } : undefined;
}

export function suggestCommands(commands: readonly CommandHelp[], query: string): Suggestion[] {
  return fuzzyFilter(commands, query, ({ name }) => name).map(({ name, args, summary }) => ({
    label: args ? `/${name} ${args}` : `/${name}`,
    hint: summary,
    text: `/${name}`,
    complete: name === query || (name.startsWith(query) && !args?.startsWith("<")),
  }));
}

export function suggestFiles(files: readonly string[], query: string): Suggestion[] {
  return fuzzyFilter(files, query, (path) => path, MOST_FILES).map((path) => ({
    label: path,
    text: /\s/.test(path) ? `@"${path}"` : `@${path}`,
    complete: path === query,
  }));
}

export function accept(draft: Draft, { start }: Trigger, { text }: Suggestion): Draft {
  return replace(draft, start, `${text} `);
}
