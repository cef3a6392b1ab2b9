import { copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { ctrl, KEYS, openView, paste } from "../../support/terminal.js";

const { enter, left, up, down, tab, backspace, escape: esc } = KEYS;
const manyLines = (count) => Array.from({ length: count }, (_, index) => `log line ${index}`).join("\n");

async function submitted(...keys) {
  const tui = openView();
  const line = tui.view.prompt();
  await tui.type(...keys, enter);
  return line;
}

describe("the editor", () => {
  test.each([
    ["the cursor moves", ["ac", left, "b"], "abc"],
    ["a joined emoji is one character", ["a👨‍👩‍👧e\u0301", left, backspace], "ae\u0301"],
    ["ctrl+j and a final backslash start a new line", ["a", ctrl("j"), "b\\", enter, "c"], "a\nb\nc"],
    ["a cut word can be put back elsewhere", ["one two", ctrl("w"), ctrl("a"), ctrl("y")], "twoone "],
    ["up moves within a draft before it reaches history", ["ab", ctrl("j"), "cde", left, left, up, "X"], "aXb\ncde"],
    ["text cleared by ctrl+c is not lost", ["precious", ctrl("c"), ctrl("y")], "precious"],
    ["a question mark after text is text", ["why", "?"], "why?"],
  ])("%s", async (_name, keys, expected) => {
    expect(await submitted(...keys)).toBe(expected);
  });

  test("the cursor sits after wide characters, on the wrapped row", async () => {
    const tui = openView({ columns: 20, rows: 12 });
    await tui.type("漢".repeat(10));
    const { cursorX, cursorY } = tui.emulator.buffer.active;
    expect([tui.lines()[cursorY], cursorX]).toEqual(["  漢漢", 6]);
  });

  test("keys typed before the session is ready are kept", async () => {
    const tui = openView({ attached: false });
    await tui.type("first", enter, "second");
    tui.view.attach(tui.controls);
    expect(await tui.view.prompt()).toBe("first");
    await tui.sees("› second");
  });

  test("ctrl+c clears, then warns, then quits", async () => {
    const tui = openView();
    const line = tui.view.prompt();
    expect(await tui.type("draft", ctrl("c"), ctrl("c"))).toContain("again to quit");
    await tui.type(ctrl("c"));
    expect(await line).toEqual({ kind: "end of interactive input" });
  });

  test("ctrl+d quits only when the editor is empty", async () => {
    const tui = openView();
    const line = tui.view.prompt();
    await tui.type("ab", left, ctrl("d"), enter);
    expect(await line).toBe("a");
    const next = tui.view.prompt();
    await tui.type(ctrl("d"));
    expect(await next).toEqual({ kind: "end of interactive input" });
  });

  test("$EDITOR rewrites the draft, and one that fails leaves it alone", async () => {
    const working = openView({ env: { EDITOR: "printf ' and more\\n' >>" } });
    await working.type("draft", ctrl("g"));
    await working.sees("› draft and more");
    const failing = openView({ env: { EDITOR: "false" } });
    await failing.type("draft", ctrl("g"));
    await failing.sees("› draft", "the text is unchanged");
  });
});

describe("pasting", () => {
  test("a pasted line break doesn't submit, even with the end marker split over two reads", async () => {
    const tui = openView();
    const line = tui.view.prompt();
    await tui.type("\x1b[200~u\rv\x1b[20");
    await tui.type("1~");
    await tui.type("w", enter);
    expect(await line).toBe("u\nvw");
  });

  test("300 KB arrive whole, in one frame", async () => {
    const tui = openView();
    const line = tui.view.prompt();
    const text = "0123456789".repeat(30_720);
    await tui.sees("Ask a question");
    await tui.type();
    const before = tui.written.length;
    for (const piece of paste(text).match(/[\s\S]{1,4096}/g)) tui.stdin.write(piece);
    await tui.sees("[paste 1: 1 line, 300 KB]");
    expect(tui.written.length - before).toBe(1);
    await tui.type(enter);
    expect(await line).toBe(text);
  });

  test("a sent 200-line paste stays a one-row chip", async () => {
    const tui = openView();
    await tui.begin(`explain ${paste(manyLines(200))}`);
    const screen = await tui.sees("› explain [paste 1: 200 lines, 2 KB]", "working");
    expect(screen).not.toContain("log line");
  });

  test("backspace removes a chip whole", async () => {
    expect(await submitted("a", paste(manyLines(50)), backspace, "b")).toBe("ab");
  });
});

describe("completion", () => {
  test("enter runs the command that a prefix names, but waits for a required argument", async () => {
    expect(await submitted("/un")).toBe("/undo");
    expect(await submitted("/ex", enter, "a.md")).toBe("/export a.md");
  });

  test("@ finds files by scattered letters, and quotes a path with spaces", async () => {
    const tui = openView({ files: ["README.md", "src/cart.js", "docs/my notes.md"] });
    const line = tui.view.prompt();
    await tui.type("see @scj");
    expect(await tui.sees("▸ src/cart.js")).not.toContain("README");
    await tui.type(tab, "@notes");
    await tui.sees("▸ docs/my notes.md");
    await tui.type(enter, enter);
    expect(await line).toBe('see @src/cart.js @"docs/my notes.md" ');
  });

  test("esc closes the menu without stopping the run", async () => {
    const tui = openView();
    await tui.begin();
    expect(await tui.type("/")).toContain("Choose the model");
    expect(await tui.type(esc)).not.toContain("Choose the model");
    expect(tui.controls.abort).not.toHaveBeenCalled();
  });
});

describe("history", () => {
  async function withSample() {
    const historyPath = join(scratchFolder(), "history.jsonl");
    copyFileSync(new URL("samples/history-v1.jsonl", import.meta.url), historyPath);
    const tui = openView({ historyPath });
    await vi.waitFor(async () => expect(await tui.type(up)).toContain("why does this fail?"), 15_000);
    return tui;
  }

  test("a stored prompt comes back with its paste, and the unsent draft survives the walk", async () => {
    const tui = await withSample();
    const line = tui.view.prompt();
    expect(await tui.type(down, "unsent", up, up, down, down)).toContain("› unsent");
    expect(await tui.type(up)).toContain("fail? [paste 1: 10 lines, 20 B]");
    await tui.type(enter);
    expect(await line).toBe("why does this fail? 1\n2\n3\n4\n5\n6\n7\n8\n9\n10");
  });

  test("ctrl+r finds a prompt and leaves it to be edited", async () => {
    const tui = await withSample();
    await tui.type(ctrl("r"), "cart", enter);
    expect(await tui.sees("› fix the cart total")).not.toContain("History");
  });

  test("it is stored privately, and without secrets", async () => {
    const secret = "dummy-key-0123456789abcdef";
    const tui = openView({ secrets: [secret] });
    await tui.begin(`use ${secret}`);
    await tui.view.close();
    expect(readFileSync(tui.historyPath, "utf8")).toBe('{"version":1,"line":["use [masked by indusagi]"]}\n');
    expect(statSync(tui.historyPath).mode & 0o777).toBe(0o600);
  });

  test("a newer version's file is left alone", async () => {
    const historyPath = join(scratchFolder(), "history.jsonl");
    writeFileSync(historyPath, '{"version":2}\n');
    const tui = openView({ historyPath });
    await tui.begin();
    await tui.view.close();
    expect(readFileSync(historyPath, "utf8")).toBe('{"version":2}\n');
  });

  test("a long or damaged file is trimmed, and still takes new prompts", async () => {
    const historyPath = join(scratchFolder(), "history.jsonl");
    writeFileSync(historyPath, `${'{"version":1,"line":["old"]}\n'.repeat(1200)}{"vers\nnull\n`);
    const tui = openView({ historyPath });
    await tui.begin("new");
    await tui.view.close();
    const records = readFileSync(historyPath, "utf8").trimEnd().split("\n");
    expect([records.length, records.at(-1)]).toEqual([501, '{"version":1,"line":["new"]}']);
  });
});
