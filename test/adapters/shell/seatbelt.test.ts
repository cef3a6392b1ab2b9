import { describe, expect, it } from "vitest";
import { layered, rulesFor } from "../../../src/adapters/shell/sandbox/rules.js";
import { seatbeltProfile } from "../../../src/adapters/shell/sandbox/seatbelt.js";

const rules = layered([
  ...rulesFor(["/me/.indusagi/teams/copy", "/me/app"], "write", "asked"),
  ...rulesFor(["/me/app/.git/hooks"], "read", "guard"),
  ...rulesFor(["/me/.indusagi"], "none", "asked"),
]);

describe("the macOS profile", () => {
  const lines = seatbeltProfile(rules, true).split("\n");

  it("puts deeper rules later, where they win", () => {
    const expected = [
      "(deny file-write*)",
      '(allow file-read* file-write* (subpath "/me/app"))',
      '(deny file-read* file-write* (subpath "/me/.indusagi"))',
      '(deny file-write* (subpath "/me/app/.git/hooks"))',
      '(allow file-read* file-write* (subpath "/me/.indusagi/teams/copy"))',
    ];
    expect(lines.filter((line) => expected.includes(line))).toEqual(expected);
  });

  it("keeps .git from being renamed", () => {
    expect(lines).toContain('(deny file-write-unlink (literal "/me/app/.git"))');
  });

  it("lets a path be resolved through a hidden folder", () => {
    expect(lines.filter((line) => line.includes("file-read-metadata"))).toEqual([
      '(allow file-read-metadata (literal "/me/.indusagi"))',
      '(allow file-read-metadata (literal "/me/.indusagi/teams"))',
    ]);
  });

  it("blocks the network last, and only when asked", () => {
    expect(lines).not.toContain("(deny network*)");
    expect(seatbeltProfile(rules, false)).toMatch(/\(deny network\*\)$/);
  });

  it("keeps quotes and backslashes in a path inside its string", () => {
    expect(seatbeltProfile(rulesFor(['/a"b\\'], "write", "asked"), true)).toContain('(subpath "/a\\"b\\\\")');
  });
});
