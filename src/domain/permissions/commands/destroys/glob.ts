import { matchesSequence } from "../../../text/matches-sequence.js";
import { UNKNOWN } from "../placeholders.js";

const TOKEN = /\[[!^]?[^\]]+\]|./gsu;

export function hasWildcard(text: string): boolean {
  return /[*?[]/.test(text) || text.includes(UNKNOWN);
}

/** Tests a whole text against a glob, where unknown text counts as `*`. No glob makes it slow. */
export function globTest(glob: string): (text: string) => boolean {
  const tests = (glob.match(TOKEN) ?? []).map(characterTest);
  return (text) => text === glob || matchesSequence(tests, [...text], ANY_RUN, (test, character) => test(character));
}

type CharacterTest = (character: string) => boolean;

/** Stands for a run of any characters. */
const ANY_RUN: CharacterTest = () => true;

function characterTest(token: string): CharacterTest {
  if (token === "*" || token === UNKNOWN) return ANY_RUN;
  if (token === "?") return () => true;
  const [, negation, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (members === undefined) return (character) => character === token;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return (character) => ranges.some(([, from = "", to = from]) => from <= character && character <= to) !== !!negation;
}
