import { replaceText } from "../../files/replace.js";
import { fail, ok } from "../../result.js";
import { countMasks, MASK } from "../../secrets/masked-text.js";
import { count } from "../../text/amounts.js";
import { defineBuiltin } from "../tool-deps.js";
import { applyChange, changeAccess, decodeForEdit } from "./file-change.js";
import type { Change, Planner } from "./planned-change.js";

interface Edit {
  readonly path: string;
  readonly old_text: string;
  readonly new_text: string;
  readonly replace_all?: boolean;
}

export const editFile = defineBuiltin({
  name: "edit_file",
  description:
    "Replace exact text in a file. old_text must match once, whitespace included, unless replace_all is set. Quote just enough to be unique.",
  inputSchema: {
    type: "object",
    properties: {
      path: { type: "string" },
      old_text: { type: "string", minLength: 1 },
      new_text: { type: "string" },
      replace_all: { type: "boolean" },
    },
    required: ["path", "old_text", "new_text"],
    additionalProperties: false,
  },
  effect: "change",
  restoresSecrets: true,
  access: (edit, deps) => changeAccess(edit.path, changeOf(edit), deps),
  run: (edit, context, deps) => applyChange(edit.path, changeOf(edit), context, deps),
});

/** A mask that is written may stand for a secret anywhere in the file. */
function changeOf(edit: Edit): Change {
  return { planner: planEdit(edit), quotes: edit.new_text.includes(MASK) ? undefined : [edit.old_text] };
}

/** Needs no earlier read: it starts from the file as it is now, and touches only the text that it quotes. */
function planEdit({ path, old_text, new_text, replace_all = false }: Edit): Planner {
  return (current) => {
    if (!current) return fail("it doesn't exist. Use write_file to create it.");
    const file = decodeForEdit(current, old_text, new_text);
    if (!file.ok) return file;
    if (!old_text.isWellFormed()) return fail("old_text holds half of a character.");
    const change = { oldText: old_text, newText: new_text, all: replace_all, isBytes: !file.value.isUnicode };
    const replaced = replaceText(file.value.text, change);
    if (!replaced.ok) return replaced;
    const { text: after, count: matches, note } = replaced.value;
    const masksLeft = countMasks(file.value.text) + matches * (countMasks(new_text) - countMasks(old_text));
    if (countMasks(after) < masksLeft) return fail(`old_text matches a part of "${MASK}". Quote all of it, or none.`);
    const report = `Edited ${path} (${count(matches, "replacement")}).${note ? ` ${note}` : ""}`;
    return ok({ before: file.value.text, after, bytes: file.value.encode(after), report });
  };
}
