import type { CommandParser } from "../../ports/command-parser.js";

export function createCommandParser(_options: object): CommandParser {
  return {
    parse: async (command) => ({
      parts: [{ words: command.split(/\s+/), assignments: [], reads: [], writes: [] }],
      isComplete: false,
    }),
  };
}
