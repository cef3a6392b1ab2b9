import { join } from "node:path";
import type { AllowList } from "../../ports/permission.js";
import { StoredList } from "../base/files/stored-list.js";

export function createAllowList(stateDir: string): AllowList {
  const list = new StoredList(join(stateDir, "allowed.json"));
  return {
    entries: () => list.entries(),
    add: (entry) => list.update((entries) => [...entries, entry]),
    clear: () => list.update(() => []),
  };
}
