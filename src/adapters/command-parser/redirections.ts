import type { Redirection } from "unbash";
import { expandHereDocument, expandText, expandWord } from "./expansion.js";
import type { Scope } from "./scope.js";
import { UNKNOWN } from "./unknown.js";

/** Where a command's descriptors lead. */
export interface Streams {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** The text on standard input, if the line gives it. */
  readonly input?: string;
}

export const NO_REDIRECTIONS: Streams = { reads: [], writes: [] };

const NOT_A_FILE = /^\/dev\/(null|stdin|stdout|stderr|fd\/(1|2|63))$/;
const DESCRIPTOR = /^(\d+-?|-)$/;

/** Adds a command's own redirections to those that it inherits. */
export function redirect(inherited: Streams, redirections: readonly Redirection[], scope: Scope): Streams {
  if (redirections.length === 0) return inherited;
  const reads = [...inherited.reads];
  const writes = [...inherited.writes];
  let { input } = inherited;
  for (const redirection of redirections) {
    const { descriptor, operator } = redirection;
    if (descriptor?.type === "FileDescriptorVariable") scope.set(descriptor.name, UNKNOWN);
    if (redirection.type === "HereDoc") {
      input = expandHereDocument(redirection, scope);
    } else if (redirection.type === "HereString") {
      input = redirection.target && expandText(redirection.target, scope);
    } else {
      const targets = redirection.target ? expandWord(redirection.target, scope) : [];
      const files = targets.filter(
        (path) => !NOT_A_FILE.test(path) && !(operator.endsWith("&") && DESCRIPTOR.test(path)),
      );
      if (operator.includes("<")) reads.push(...files);
      if (operator.includes(">")) writes.push(...files);
    }
  }
  return { reads, writes, input };
}
