import type { DependencyHosts } from "../../ports/command-parser.js";

export function createDependencyHosts(_options: object): DependencyHosts {
  return { isNeeded: async () => false };
}
