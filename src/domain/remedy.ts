import type { Remedy, WordRemedy } from "../ports/remedy.js";

/** Puts a failure's remedy into words, at the end of its message. Doing that again changes nothing. */
export function withRemedy<Failure extends { readonly message: string; readonly remedy?: Remedy }>(
  { remedy, ...failure }: Failure,
  wordRemedy: WordRemedy,
): Failure {
  const words = remedy && wordRemedy(remedy);
  return { ...failure, message: words ? `${failure.message} ${words}` : failure.message } as Failure;
}
