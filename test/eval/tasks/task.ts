export type Language = "javascript" | "python" | "go";
export type Kind = "fix" | "add" | "rename" | "find" | "config";
export type Half = "tune" | "report";

/** What decides a run. None of it is in the project while the agent works. Every part that is given must hold. */
export interface Check {
  /** Runs in the project and throws on a wrong result. `languages.ts` says what it may use without importing. */
  program?: string;
  /** What the Go program imports, beside `fmt`. */
  imports?: string[];
  /** The old name is in no file, and the new name is in each file that had the old one. */
  renamed?: [from: string, to: string];
  /** The whole text of `answer.txt`. No starting file may have changed. */
  answer?: string;
  /** The only starting files that may change. */
  editable?: string[];
}

export interface TaskSource {
  name: string;
  prompt: string;
  files: Record<string, string>;
  check: Check;
  /** The reference solution: a file's whole text, or a replacement to make throughout it. */
  solution: Record<string, string | [from: string | RegExp, to: string]>;
}

export interface Task extends TaskSource {
  id: string;
  language: Language;
  kind: Kind;
  half: Half;
}

/** Each language has one task of each kind in each half. */
export type TaskPair = Record<Half, TaskSource>;

export const ANSWER_FILE = "answer.txt";
export const HOW_TO_ANSWER = `Write one line to ${ANSWER_FILE}, as path/from/the/root:functionName, and change nothing else.`;

export const wholeWord = (name: string) => new RegExp(`\\b${name}\\b`, "g");

/** The text of a template, with backslashes as written and without the indentation of its first line. */
export function code({ raw: [text] }: TemplateStringsArray) {
  const lines = text.trimEnd().split("\n").slice(1);
  const margin = lines[0].search(/\S/);
  return `${lines.map((line) => line.slice(margin)).join("\n")}\n`;
}

/** As `code`, with a tab for each two leading spaces. */
export function goCode(template: TemplateStringsArray) {
  return code(template).replace(/^( {2})+/gm, (spaces) => "\t".repeat(spaces.length / 2));
}

/** The solution that replaces a name in these files. */
export function renaming(from: string, to: string, paths: string[]): TaskSource["solution"] {
  return Object.fromEntries(paths.map((path) => [path, [wholeWord(from), to]]));
}

/** The files that the reference solution writes. */
export function solvedFiles({ files, solution }: TaskSource): Record<string, string> {
  const written = Object.entries(solution).map(([path, change]) => [
    path,
    typeof change === "string" ? change : files[path].replaceAll(change[0], () => change[1]),
  ]);
  return Object.fromEntries(written);
}
