import type { TaskSpec, TeammateSpec } from "../../../ports/team.js";

const STOP_WORDS =
  /^(a|all|an|and|any|are|as|at|be|by|do|for|from|in|into|is|it|its|of|on|or|our|that|the|their|this|to|with|you|your)$/;

/** Whole words in any script, in lower case. */
export function wordsOf(...texts: readonly (string | undefined)[]): Set<string> {
  const text = texts.join(" ").toLowerCase();
  return new Set(text.match(/[\p{L}\p{M}\p{N}]+/gu)?.filter((word) => !STOP_WORDS.test(word)));
}

/** A teammate's name for each task: the one sharing the most words with it. Ties go to the least loaded. */
export function assignByKeyword(teammates: readonly TeammateSpec[], tasks: readonly TaskSpec[]): string[] {
  const candidates = teammates.map(({ name, role }) => ({ name, words: [...wordsOf(name, role)], load: 0 }));
  return tasks.map(({ title, description, target_file }) => {
    const words = wordsOf(title, description, target_file);
    const scored = candidates.map((who) => ({ who, score: who.words.filter((word) => words.has(word)).length }));
    const { who } = scored.reduce((best, next) =>
      next.score > best.score || (next.score === best.score && next.who.load < best.who.load) ? next : best,
    );
    who.load++;
    return who.name;
  });
}
