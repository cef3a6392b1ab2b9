import type { ParsedCommand, SimpleCommand } from "../../ports/command-parser.js";
import type { Streams } from "./redirections.js";
import { toWord } from "./unknown.js";

/** The distinct parts that have been found in a command line. */
export class PartList {
  isComplete = true;
  /** Counts repeats too. */
  added = 0;
  readonly #parts = new Map<string, SimpleCommand>();

  /** Returns the part's size in characters. */
  add(words: readonly string[], assignments: readonly string[], { reads, writes }: Streams, signs = false): number {
    const part = {
      words: words.map(toWord),
      assignments,
      reads: reads.map(toWord),
      writes: writes.map(toWord),
      ...(signs && { signs }),
    };
    const key = JSON.stringify(part);
    this.#parts.set(key, part);
    this.added++;
    return key.length;
  }

  result(): ParsedCommand {
    return { parts: [...this.#parts.values()], isComplete: this.isComplete };
  }
}
