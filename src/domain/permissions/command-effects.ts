import type { ParsedCommand, SimpleCommand, Word } from "../../ports/command-parser.js";

export function onlyReads(_part: SimpleCommand): boolean {
  return false;
}

export function remoteChangeOf(_part: SimpleCommand): string | undefined {
  return undefined;
}

export function sendsData(_command: ParsedCommand): boolean {
  return false;
}

export function plainWords({ words }: SimpleCommand): readonly Word[] {
  return words;
}

export function prefixOf(_part: SimpleCommand): string | undefined {
  return undefined;
}
