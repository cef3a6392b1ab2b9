import { describe, expect, it } from "vitest";
import { copyCommand } from "../../../src/adapters/git/snapshots/process-runner.js";
import { layered, rulesFor } from "../../../src/adapters/shell/sandbox/rules.js";
import { seatbeltProfile } from "../../../src/adapters/shell/sandbox/seatbelt.js";

const rules = layered([
  ...rulesFor(["/me/.indusagi/teams/copy", "/me/app"], "write", "asked"),
  ...rulesFor(["/me/app/.git/hooks"], "read", "guard"),
  ...rulesFor(["/me/.indusagi"], "none", "asked"),
]);

describe("the macOS profile", () => {
  const linesOf = (changes = {}) => seatbeltProfile({ rules, network: true, closedPorts: [], ...changes }).split("\n");
  const lines = linesOf();

  it("denies by default, and allows nothing that has work done outside", () => {
    expect(lines.slice(0, 2)).toEqual(["(version 1)", "(deny default)"]);
    const outside = /default|preference-write|cfprefsd|mount|DiskArbitration|appleevent|lsopen|job-creation|procargs/;
    expect(lines.slice(2).filter((line) => outside.test(line))).toEqual([]);
    expect(lines.filter((line) => line.includes("signal"))).toEqual(["(allow signal (target same-sandbox))"]);
  });

  it("is one balanced clause a line", () => {
    for (const line of lines) {
      const bare = line.replace(/"[^"]*"/g, "");
      expect(bare.split("(").length, line).toBe(bare.split(")").length);
    }
  });

  it("puts deeper rules later, where they win", () => {
    const expected = [
      "(allow file-read*)",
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

  it("allows no socket and no network service when the network is closed", () => {
    expect(linesOf({ network: false }).filter((line) => /network|trustd|DNS/.test(line))).toEqual([]);
  });

  it("reaches only loopback by host, without the closed ports or name lookups", () => {
    const byHost = linesOf({ network: "by-host", closedPorts: [3128] });
    expect(byHost.filter((line) => /remote ip|DNS/.test(line))).toEqual([
      '(allow network-outbound (remote ip "localhost:*"))',
      '(deny network-outbound (remote ip "localhost:3128"))',
    ]);
    expect(lines).toContain('(allow network-outbound (remote ip "*:*"))');
  });

  it("opens Unix sockets only in writable folders and where the user asked", () => {
    const withHome = layered([
      ...rulesFor(["/me"], "read", "default"),
      ...rulesFor(["/me/app"], "write", "asked"),
      ...rulesFor(["/me/db.sock"], "read", "asked"),
    ]);
    expect(linesOf({ rules: withHome }).filter((line) => line.includes("remote unix-socket"))).toEqual([
      '(deny network-outbound (remote unix-socket (subpath "/me")))',
      '(allow network-outbound (remote unix-socket (subpath "/me/app")))',
      '(allow network-outbound (remote unix-socket (subpath "/me/db.sock")))',
    ]);
  });

  it("under an allow-list, hides the root before it shows anything, and opens only the listed ports", () => {
    const listed = layered([...rulesFor(["/"], "none", "default"), ...rulesFor(["/srv/a"], "write", "asked")]);
    const isolated = linesOf({ rules: listed, network: "by-host", openPorts: [6379, 50_000] });
    const expected = [
      '(deny file-read* file-write* (subpath "/"))',
      '(allow file-read* file-write* (subpath "/srv/a"))',
      '(allow file-read-metadata (literal "/srv"))',
    ];
    expect(isolated.filter((line) => expected.includes(line))).toEqual(expected);
    expect(isolated.findLastIndex((line) => line.includes("^/dev/"))).toBeGreaterThan(isolated.indexOf(expected[0]));
    expect(isolated.filter((line) => line.includes("remote ip"))).toEqual([
      '(allow network-outbound (remote ip "localhost:6379"))',
      '(allow network-outbound (remote ip "localhost:50000"))',
    ]);
  });

  it("keeps quotes and backslashes in a path inside its string", () => {
    expect(linesOf({ rules: rulesFor(['/a"b\\'], "write", "asked") }).join()).toContain('(subpath "/a\\"b\\\\")');
  });
});

it("copies with macOS's own cp, whichever comes first on PATH", () => {
  expect(copyCommand("darwin")).toEqual(["/bin/cp", "-cRPp"]);
});
