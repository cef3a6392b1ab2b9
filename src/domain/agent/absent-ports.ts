import type { Differ, FileSystem, Searcher } from "../../ports/files.js";
import type { Shell } from "../../ports/shell.js";
import type { Web } from "../../ports/web.js";
import { fail, ok } from "../result.js";

const lacking = (port: string) => async () => fail(`this agent was given no ${port}`);
const noFiles = async () => fail({ code: "failed", message: "this agent was given no file system" } as const);

/** Stand-ins that refuse, for an agent that is assembled without some port. */
export const ABSENT_PORTS: { files: FileSystem; searcher: Searcher; differ: Differ; shell: Shell; web: Web } = {
  files: {
    realPath: async (path) => ok(path),
    kindOf: async () => undefined,
    list: noFiles,
    read: noFiles,
    scan: noFiles,
    write: noFiles,
    exclusively: (_path, change) => change(),
  },
  searcher: { search: lacking("searcher") },
  differ: { hunks: async () => [] },
  shell: {
    sandbox: async () => ({ backend: "none", canBlockNetwork: false, protectsGit: false, problems: [] }),
    start: lacking("shell"),
  },
  web: { search: lacking("web access"), fetch: lacking("web access") },
};
