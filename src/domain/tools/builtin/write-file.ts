import { checkNoElision } from "../../files/elision.js";
import { decodeForEditing } from "../../files/encoding.js";
import { withEndingsOf } from "../../files/replace.js";
import { fail, ok } from "../../result.js";
import { formatBytes } from "../../text/amounts.js";
import { defineBuiltin } from "../tool-deps.js";
import { applyChange, changeAccess } from "./file-change.js";
import type { Planner } from "./planned-change.js";

export const writeFile = defineBuiltin({
  name: "write_file",
  description:
    "Create a file, with its folders, or replace one that you have read. To change part of a file, use edit_file.",
  inputSchema: {
    type: "object",
    properties: { path: { type: "string" }, content: { type: "string" } },
    required: ["path", "content"],
    additionalProperties: false,
  },
  effect: "change",
  restoresSecrets: true,
  access: ({ path, content }, deps) => changeAccess(path, { planner: planWrite(path, content) }, deps),
  run: ({ path, content }, context, deps) => applyChange(path, { planner: planWrite(path, content) }, context, deps),
});

/** A replaced file keeps its encoding, byte-order mark and line endings. */
export function planWrite(path: string, content: string): Planner {
  return (current, known) => {
    if (current?.bytes.length && !known)
      return fail(
        "you have not read it in full, or it has changed or left your context since. Read it, or edit part of it.",
      );
    const file = decodeForEditing(current?.bytes ?? new Uint8Array());
    if (!file.ok) return file;
    if (!file.value.isUnicode && /\P{ASCII}/u.test(content)) {
      return fail(
        "it isn't UTF-8, so writing this text would garble it. Edit part of it, or convert it with iconv first.",
      );
    }
    const whole = current ? checkNoElision(file.value.text, content) : ok();
    if (!whole.ok) return whole;
    const after = withEndingsOf(file.value.text, current ? content.replace(/^\ufeff/, "") : content);
    const bytes = file.value.encode(after);
    const report = `${current ? "Replaced" : "Created"} ${path} (${formatBytes(bytes.length)}).`;
    return ok({ before: file.value.text, after, bytes, report });
  };
}
