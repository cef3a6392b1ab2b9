import { fileError } from "../results.js";
import { defineBuiltin } from "../tool-deps.js";

const MAX_ENTRIES = 1000;
const SUFFIXES = { file: "", directory: "/", symlink: "@", other: "" };

export const listDirectory = defineBuiltin({
  name: "list_directory",
  description: "List one folder. Folders end in / and links in @.",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, additionalProperties: false },
  effect: "read",
  access: ({ path = "." }) => ({ kind: "read", path }),

  async run({ path = "." }, { grant }, { files }) {
    const entries = await files.list(grant.path);
    if (!entries.ok) return fileError("list", path, entries.error);
    const rows = entries.value.slice(0, MAX_ENTRIES).map(({ name, kind }) => name + SUFFIXES[kind]);
    const hidden = entries.value.length - rows.length;
    if (hidden > 0) rows.push(`[${hidden} more; use search_files with a file_pattern]`);
    return { output: rows.join("\n") || "[empty folder]" };
  },
});
