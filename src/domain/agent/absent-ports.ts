// Stand-ins that refuse, for an agent that is assembled without some port.
import type { Differ, FileSystem, Searcher } from "../../ports/files.js";
import type { Shell } from "../../ports/shell.js";
import type { Web } from "../../ports/web.js";
import { fail, ok } from "../result.js";

const lacking = (port: string) => async () => fail(`this agent was given no ${port}`);
const noFiles = async () => fail({ code: "failed", message: "this agent was given no file system" } as const);

export const NO_FILES: FileSystem = {
  realPath: async (path) => ok(path),
  kindOf: async () => undefined,
  list: noFiles,
  read: noFiles,
  scan: noFiles,
  write: noFiles,
  exclusively: (_path, change) => change(),
};
export const NO_SEARCHER: Searcher = { search: lacking("searcher") };
export const NO_DIFFER: Differ = { hunks: async () => [] };
export const NO_SHELL: Shell = {
  sandbox: async () => ({ backend: "none", canBlockNetwork: false, protectsGit: false, problems: [] }),
  start: lacking("shell"),
};
export const NO_WEB: Web = { search: lacking("web access"), fetch: lacking("web access") };
