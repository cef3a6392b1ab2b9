import type { Word } from "../../../ports/command-parser.js";
import { nameOf } from "../../paths.js";

const SYSTEM_PROGRAM = /^((\/usr(\/local)?|\/opt\/homebrew)?\/s?bin\/)?[^/]+$/;
/** Bash opens a connection for these paths. */
export const SOCKET_PATH = /^\/dev\/(tcp|udp)\//;

/** Tables list their names as text, separated by white space. */
export function names(text: string): readonly string[] {
  return text.split(/\s+/).filter(Boolean);
}

/** A table by program. A key may name several programs that share its row. */
export function byProgram<Row>(rows: Readonly<Record<string, Row>>): ReadonlyMap<string, Row> {
  return new Map(Object.entries(rows).flatMap(([key, row]) => names(key).map((name) => [name, row] as const)));
}

/** The name that tables know a program by: `/usr/bin/python3.12` is `python`. Empty for an unknown word. */
export function tableName(program: Word): string {
  return nameOf(program ?? "").replace(/^(python|pypy|pip)[\d.]+$/, "$1");
}

/** Whether the program is found on PATH or in a system folder, and so is what its name says. */
export function isSystemProgram(program: Word): boolean {
  return program !== undefined && SYSTEM_PROGRAM.test(program);
}

export function isOption(word: Word): boolean {
  return word !== undefined && word.length > 1 && word.startsWith("-");
}

export function areKnown(words: readonly Word[]): words is readonly string[] {
  return !words.includes(undefined);
}

/** Whether a word gives one of the options: alone, with a value, in a cluster such as `-rf`, or abbreviated. */
export function givesOption(word: Word, options: readonly string[]): boolean {
  if (word === undefined || word === "--" || !isOption(word)) return false;
  const [name = word] = word.split("=", 1);
  if (word.startsWith("--")) return options.some((option) => option.startsWith(name));
  return options.some((option) => option.length === 2 && name.includes(option.charAt(1)));
}

export interface Option {
  readonly name: string;
  readonly value?: Word;
}

/** Reads the options at `index` as getopt does. `valued` lists those that take a value. */
function readOptions(args: readonly Word[], index: number, valued: readonly string[]) {
  const word = args[index] ?? "";
  if (valued.includes(word)) return { options: [{ name: word, value: args[index + 1] }], length: 2 };
  if (word.startsWith("--")) {
    const [name = word, value] = word.split(/=(.*)/s);
    return { options: [{ name, value }], length: 1 };
  }
  const options: Option[] = [];
  for (let at = 1; at < word.length; at++) {
    const name = `-${word[at]}`;
    if (valued.includes(name)) {
      const attached = word.slice(at + 1);
      options.push({ name, value: attached || args[index + 1] });
      return { options, length: attached ? 1 : 2 };
    }
    options.push({ name });
  }
  return { options, length: 1 };
}

export interface Arguments<Operand extends Word = Word> {
  readonly options: readonly Option[];
  readonly operands: readonly Operand[];
}

/** For a program whose options end at its first operand, as those before a subcommand do. */
export function leadingOptions<W extends Word>(args: readonly W[], valued: readonly string[] = []): Arguments<W> {
  const options: Option[] = [];
  let index = 0;
  while (isOption(args[index]) && args[index] !== "--") {
    const read = readOptions(args, index, valued);
    for (const option of read.options) options.push(option);
    index += read.length;
  }
  return { options, operands: args.slice(args[index] === "--" ? index + 1 : index) };
}

/** For a program that takes options anywhere before `--`. */
export function allOptions<W extends Word>(args: readonly W[], valued: readonly string[] = []): Arguments<W> {
  const options: Option[] = [];
  const operands: W[] = [];
  let index = 0;
  while (index < args.length && args[index] !== "--") {
    if (isOption(args[index])) {
      const read = readOptions(args, index, valued);
      for (const option of read.options) options.push(option);
      index += read.length;
    } else {
      operands.push(args[index++] as W);
    }
  }
  return { options, operands: operands.concat(args.slice(index + 1)) };
}

/** The last of the named options, which is the one that counts. */
export function findOption({ options }: Arguments, wanted: string): Option | undefined {
  const wantedNames = names(wanted);
  return options.findLast(({ name }) => wantedNames.includes(name));
}
