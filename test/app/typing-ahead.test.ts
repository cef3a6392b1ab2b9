import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runHere, scripted } from "../support/in-process.js";
import { scratchFolder } from "../support/scratch.js";
import { emulatedTerminal, KEYS } from "../support/terminal.js";

const UNTRUSTED = { ".indusagi/settings.json": JSON.stringify({ permissions: { mode: "full" } }) };

/** Starts the terminal UI on a terminal at which `keys` have already been typed. */
function startWith(keys: string, { files = {}, argv = [] } = {}) {
  const terminal = emulatedTerminal(100, 30);
  terminal.stdin.write(keys);
  const shutdown = new AbortController();
  const io = { attended: true, screen: terminal, cwd: scratchFolder(files), signal: shutdown.signal };
  const ended = runHere([...scripted([{ text: "Heard you." }]), ...argv], io);
  onTestFinished(async () => {
    shutdown.abort();
    await ended;
  });
  return { ...terminal, ended };
}

test("keys typed ahead are drawn before the view loads, and reach it once, in order", async () => {
  const tui = startWith(`fix thx${KEYS.backspace}e`);
  await vi.waitFor(() => expect(tui.written.join("")).toContain("› fix the"), { interval: 1 });
  tui.stdin.write(" bug");
  await tui.sees(/› fix the bug$/m, "context");
  const output = tui.written.join("");
  expect(output.indexOf("› fix the")).toBeLessThan(output.indexOf("indusagi"));
  expect(output.split("\x1b[?1049h")).toHaveLength(2);
});

test("a whole prompt typed ahead is sent", async () => {
  await startWith(`hello${KEYS.enter}`).sees("hello", "Heard you.");
});

test.each(["1\r", "y\r", "\t\r", "\t\t\t\r", `${KEYS.shiftTab}\r`, `${KEYS.right}\r`])(
  "%j typed ahead doesn't answer the question about trust",
  async (keys) => {
    const tui = startWith(keys, { files: UNTRUSTED });
    await tui.sees("Apply this project's settings?");
    expect(await tui.type()).toContain("Apply this project's settings?");
  },
);

test("a start that fails gives the terminal back, and says why", async () => {
  const tui = startWith("hello", { argv: ["--cwd", join(scratchFolder(), "missing")] });
  const { code, stderr } = await tui.ended;
  await tui.text();
  expect([code, tui.stdin.isRaw, tui.emulator.buffer.active.type]).toEqual([2, false, "normal"]);
  expect(stderr).toContain("can't work in the folder");
});
