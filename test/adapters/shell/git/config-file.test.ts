import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseConfig } from "../../../../src/adapters/shell/git/config-file.js";
import { repairConfig } from "../../../../src/adapters/shell/git/config-repair.js";
import { isHarmless } from "../../../../src/adapters/shell/git/harmless-config.js";

const PIECES = ["\n", "\n", "\r\n", "\r", " ", "\t", '"', "\\", "\\\n", "\\n", "#", ";", "=", "a", "B", "[", "]", "é"];
const STARTS = ["\n[core]", '\n[a "B\\"c"]', "\n[a.B]", "\nkey = ", "\nKey=", "\nflag"];
const texts = fc.array(fc.constantFrom(...PIECES, ...STARTS, ...STARTS), { maxLength: 12 });

const repair = (before, now) => repairConfig(before, now, (entry) => isHarmless(entry, () => false));
/** Versions of git differ in which blank they leave between words. */
const blanked = (text) => text.replace(/[\t\r]/g, " ");

describe("git's configuration syntax", () => {
  it("is read as git reads it, or not at all", () => {
    let read = 0;
    fc.assert(
      fc.property(texts, (pieces) => {
        const input = `[top]\n${pieces.join("")}`;
        const entries = parseConfig(input);
        if (!entries) return;
        read++;
        const listed = spawnSync("git", ["config", "--file", "-", "--list", "-z"], { input, encoding: "utf8" });
        const ours = entries.map(({ key, value }) => (value === undefined ? `${key}\0` : `${key}\n${value}\0`));
        expect([listed.status, blanked(listed.stdout)]).toEqual([0, blanked(ours.join(""))]);
      }),
      { numRuns: 400 },
    );
    expect(read).toBeGreaterThan(50);
  });

  it("is not read with a NUL, which cuts a key short", () => {
    expect(parseConfig('[branch "main.remote\0"]\n\tdescription = x::y\n')).toBeUndefined();
  });
});

describe("repairing a configuration", () => {
  it.each([
    ["a key on its header's line", "", "[core] pager = x\n[user] name = A\n", " \n[user] name = A\n"],
    ["a continued line", "", "[core]\n\tpager = a\\\nb\n\tbare = false\n", "[core]\n\tbare = false\n"],
    [
      "a changed line",
      "[alias]\n  s=status # mine\n",
      "[alias]\n  s = !x\n# new\n",
      "[alias]\n  s=status # mine\n# new\n",
    ],
    ["a removed key", "[core]\nhooksPath = h\n", "[user]\nname = A", "[user]\nname = A\n[core]\n\thooksPath = h\n"],
    ["a URL", '[remote "o"]\r\nurl = a:b\r\n', '[remote "o"]\r\nurl = ext::x\r\n', '[remote "o"]\r\nurl = a:b\r\n'],
    ["broken syntax", "[user]\nname = A\n", "[user\n", "[user]\nname = A\n"],
  ])("deals with %s", (_name, before, now, repaired) => {
    expect(repair(before, now).text).toBe(repaired);
  });

  it("leaves the user's own programs, wherever their lines move", () => {
    expect(repair("[alias]\nx = !x\n[core]\npager = p\n", "[CORE]\nPager=p\n[alias]\nx = !x\n")).toBeUndefined();
  });
});
