import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { onlyReads, remoteChangeOf } from "../../../src/domain/permissions/command-effects.js";
import { shellQuoted } from "../../../src/domain/text/shell-quote.js";
import { scratchFolder } from "../../support/scratch.js";
import { parse } from "./parsing.js";

const PUSHES = [
  "git push",
  `g'i't "pu"sh 'a b' ""`,
  "git -C . $'\\x70ush' {a,b}c",
  "c=push; git $c",
  'G="git  push"; $G "$G"',
  "c=pu; c+=sh; e=; git $e $c",
  "for c in status push; do git $c; done",
  "env A=1 nice -n 1 git push",
  "command git push",
  "echo a | xargs -I{} git push",
  "find . -maxdepth 0 -exec git push \\;",
];

const WRAPPERS = [
  (inner) => `true && {\n${inner}\n}`,
  (inner) => `false || (\n${inner}\n)`,
  (inner) => `{\n${inner}\n} | cat`,
  (inner) => `if false; then :; else\n${inner}\nfi`,
  (inner) => `while true; do\n${inner}\nbreak; done`,
  (inner) => `case a in a)\n${inner}\n;; esac`,
  (inner, level) => `f${level}() {\n${inner}\n}; f${level}`,
  (inner) => `echo "$(\n${inner}\n)"`,
  (inner) => `cat <(\n${inner}\n)`,
  (inner) => `eval ${shellQuoted(inner)}`,
  (inner) => `bash -ec ${shellQuoted(inner)}`,
  (inner) => `bash <<< ${shellQuoted(inner)}`,
  (inner, level) => `bash <<'END${level}'\n${inner}\nEND${level}`,
  (inner, level) => `s${level}=${shellQuoted(inner)}; eval "$s${level}"`,
];

it("finds a push however it is wrapped, with the words that bash gives to git", async () => {
  const folder = scratchFolder({ "bin/git": `#!/bin/sh\nIFS='|'; echo "git|$*" >> "$LOG"\n` });
  chmodSync(join(folder, "bin/git"), 0o755);
  const env = { PATH: `${folder}/bin:/usr/bin:/bin`, HOME: folder, LOG: join(folder, "log") };
  const lines = fc
    .tuple(fc.constantFrom(...PUSHES), fc.array(fc.constantFrom(...WRAPPERS), { maxLength: 4 }))
    .map(([push, wrappers]) => wrappers.reduce((inner, wrap, level) => wrap(inner, level), push));

  const agreesWithBash = fc.asyncProperty(lines, async (line) => {
    writeFileSync(env.LOG, "");
    execFileSync("bash", ["--norc", "-c", line], { cwd: folder, env, stdio: "ignore" });
    const ran = new Set(readFileSync(env.LOG, "utf8").trim().split("\n"));

    const { parts, isComplete } = await parse(line);
    const found = parts.filter(({ words }) => words[0] === "git").map(({ words }) => words.join("|"));
    expect(new Set(found)).toEqual(ran);
    expect(isComplete).toBe(true);
    expect(parts.some(remoteChangeOf)).toBe(true);
    expect(parts.every(onlyReads)).toBe(false);
  });
  await fc.assert(agreesWithBash, { seed: 7, numRuns: 200 });
});
