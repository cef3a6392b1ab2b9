import type { CommandParser, ParsedCommand } from "../../ports/command-parser.js";
import type { GitSettings } from "./git-command.js";
import { type GitAccess, readGitSettings } from "./git-settings.js";
import { Scope } from "./scope.js";
import { Walker } from "./walker.js";

const MAX_GIT_LOOKUPS = 40;

export function createCommandParser(access: GitAccess): CommandParser {
  return { parse: (command, folder) => parseCommand(command, folder, access) };
}

/** A walk notes which of git's settings it lacked, and is repeated once they are read. Most lines need none. */
async function parseCommand(command: string, folder: string, access: GitAccess): Promise<ParsedCommand> {
  const known = new Map<string, GitSettings>();
  for (;;) {
    const wanted = new Map<string, readonly string[]>();
    const walker = new Walker((options) => {
      const key = JSON.stringify(options);
      if (!known.has(key)) wanted.set(key, options);
      return known.get(key) ?? new Map();
    });
    const parsed = walker.read(command, new Scope(folder, access.env));
    if (wanted.size === 0) return parsed;
    if (known.size + wanted.size > MAX_GIT_LOOKUPS) return { ...parsed, isComplete: false };
    await Promise.all(
      [...wanted].map(async ([key, options]) => known.set(key, await readGitSettings(options, access))),
    );
  }
}
