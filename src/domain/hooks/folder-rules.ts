import type { FileSystem } from "../../ports/files.js";
import type { Message } from "../../ports/message.js";
import { foldersDown, isInside } from "../paths.js";
import { readRules } from "../prompt/rules.js";
import type { RunHook } from "../run/run-hook.js";

/** Hands the model a subfolder's rules when it first touches something there, and again after a compaction. */
export function folderRules(files: FileSystem, project: string, folder: string): RunHook {
  /** A rebased history is a new list, so it starts with nothing visited. */
  const visitedIn = new WeakMap<readonly Message[], Set<string>>();
  return {
    async afterTool({ name, access, path }, _result, { state }) {
      if (!("path" in access) || !isInside(path, project)) return undefined;
      const visited = visitedIn.get(state.messages) ?? new Set(foldersDown(project, folder));
      visitedIn.set(state.messages, visited);
      const levels = foldersDown(project, path).slice(0, name === "list_directory" ? undefined : -1);
      const fresh = levels.filter((level) => !visited.has(level) && !level.includes("/node_modules/"));
      for (const level of fresh) visited.add(level);
      const rules = await Promise.all(fresh.map((level) => readRules(files, level, project)));
      return rules.filter(Boolean).join("\n\n") || undefined;
    },
  };
}
