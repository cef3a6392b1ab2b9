import type { ReadStream, WriteStream } from "node:tty";
import { EMPTY_DRAFT, edit, insert } from "./input/editor.js";
import type { Input } from "./input/key-parser.js";
import { fieldRows } from "./layout/field-rows.js";
import { Terminal } from "./terminal/terminal.js";
import { rule } from "./text/row.js";
import { label } from "./text/untrusted-text.js";

/** The input's row, the rule under it and the footer. */
const ROWS_FROM_END = 3;

/**
 * Takes over the terminal, and shows the input with what has been typed, before the rest of the program loads. No key
 * acts here but Ctrl+C: the terminal keeps them all for the view that it is handed to.
 */
export async function openLoadingScreen(stdin: ReadStream, stdout: WriteStream, env: NodeJS.ProcessEnv) {
  const terminal = new Terminal(stdin, stdout, env);
  let draft = EMPTY_DRAFT;

  function draw(): void {
    const { width, height } = terminal.size;
    const { rows, cursor } = fieldRows(draft, { width, height: 1, placeholder: "" });
    const y = Math.max(1, height - ROWS_FROM_END);
    const lines = [rule(width), ...rows, rule(width)].map((row) => row.map(({ text }) => text).join(""));
    terminal.drawPlain(lines, y - 1, { x: cursor.x, y });
  }

  function preview(inputs: readonly Input[]): void {
    for (const input of inputs) {
      if (input.kind === "text") draft = insert(draft, input.text);
      else if (input.kind === "paste") draft = insert(draft, label(input.text));
      else if (input.kind === "key" && input.name === "ctrl+c") process.kill(process.pid, "SIGINT");
      else if (input.kind === "key") draft = edit(draft, input.name);
    }
    draw();
  }

  terminal.previewWith(preview);
  terminal.enter();
  // Loading blocks, so what was typed ahead is read first.
  await new Promise((resolve) => setImmediate(resolve));
  if (draft === EMPTY_DRAFT) draw();
  return terminal;
}
