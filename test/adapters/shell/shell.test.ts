import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../../src/adapters/base/process/find-program.js";
import { BoundedOutput } from "../../../src/adapters/shell/bounded-output.js";
import { MASK } from "../../../src/domain/permissions/secret-mask.js";
import { eventually, isRunning, pidIn } from "../../support/processes.js";
import { scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.js";
import { scratchShell } from "./shells.js";

const SECRET = "sk-dummy-0123456789abcdef";
const spillPath = (output) => output.match(/ in (\/.*\.txt)\]/)[1];

describe("running a command", () => {
  it("returns both streams and the exit code", async () => {
    const result = await scratchShell().run("echo one; sleep 0.05; echo two >&2; exit 3");
    expect(result).toMatchObject({ ending: "exited", code: 3, output: "one\ntwo\n" });
  });

  it("lets a command open /dev/stdin, /dev/stdout and /dev/stderr", async () => {
    const result = await scratchShell().run("cat /dev/stdin >/dev/stdout; echo b >/dev/stderr", { stdin: "Ω\n" });
    expect(result).toMatchObject({ code: 0, output: "Ω\nb\n" });
  });

  it("survives a command that ignores a large input", async () => {
    expect(await scratchShell().run("exit 4", { stdin: "x".repeat(2_000_000) })).toMatchObject({ code: 4 });
  });

  it("keeps the output of concurrent commands apart", async () => {
    const { run } = scratchShell();
    const numbers = Array.from({ length: 20 }, (_, index) => `${index}\n`);
    for (const _round of [1, 2]) {
      const results = await Promise.all(numbers.map((number) => run(`echo ${number}`)));
      expect(results.map(({ output }) => output)).toEqual(numbers);
    }
  });

  it("uses sh where there is no bash", async () => {
    expect((await scratchShell({ env: { PATH: scratchFolder() } }).run("echo $0")).output).toBe("/bin/sh\n");
  });

  it("waits on no input, terminal or editor", async () => {
    const { run } = scratchShell({ folder: scratchRepository(), env: { EDITOR: "sleep 99", GIT_EDITOR: "sleep 99" } });
    expect((await run("read x")).code).toBe(1);
    expect((await run("cat /dev/tty")).code).toBe(1);
    expect((await run("git -c user.name=T -c user.email=t@example.com tag -a t1")).output).toMatch(/no tag message/);
  });

  it("finishes though a background child holds the pipe, and goes on collecting from it", async () => {
    const running = await scratchShell().start("(while :; do echo tick; sleep 0.02; done) & echo up");
    expect(await running.exit).toMatchObject({ ending: "exited", code: 0 });
    expect(running.takeOutput()).toContain("up\n");
    await eventually(() => expect(running.takeOutput()).toMatch(/^(tick\n)+$/));
    await running.stop();
    await running.gone;
  });

  it("times out", async () => {
    expect(await scratchShell().run("sleep 77", { timeoutMs: 50 })).toMatchObject({ ending: "timed_out", code: 143 });
  });

  it("reports a stop only once a child that ignores TERM is gone", async () => {
    const { start, folder } = scratchShell();
    const running = await start(`sh -c 'trap "" TERM; echo $$ >pid; exec sleep 77' & wait`);
    const pid = await pidIn(folder);
    void running.stop();
    expect((await running.exit).ending).toBe("stopped");
    expect(isRunning(pid)).toBe(false);
  });

  it.each([
    [{ folder: "/no/such/folder" }, /\/no\/such\/folder does not exist/],
    [{ command: "echo \0" }, /NUL/],
    [{ command: `: ${"x".repeat(200_000)}` }, /longer than 128 KB/],
  ])("refuses bad input clearly (%#)", async (spec, message) => {
    const { shell, folder } = scratchShell();
    expect((await shell.start({ command: "true", folder, ...spec })).error).toMatch(message);
  });

  it("takes no program from a project's part of PATH", () => {
    const project = scratchFolder({ "node_modules/.bin/keep": "", "venv/bin/keep": "" });
    const folders = [join(project, "node_modules/.bin"), join(project, "venv/bin")];
    for (const folder of folders) writeFileSync(join(folder, "bwrap"), "", { mode: 0o755 });
    expect(findProgram("bwrap", { PATH: folders.join(":"), VIRTUAL_ENV: join(project, "venv") })).toBeUndefined();
  });
});

describe("output", () => {
  it("joins a character split across chunks", async () => {
    expect((await scratchShell().run("printf '\\316'; sleep 0.1; printf '\\251'")).output).toBe("Ω");
  });

  it("masks a secret split across chunks, live too", async () => {
    let live = "";
    const command = `printf ${SECRET.slice(0, 9)}; sleep 0.1; printf '${SECRET.slice(9)} sk-'`;
    const { output } = await scratchShell({ secrets: [SECRET] }).run(command, { onOutput: (text) => (live += text) });
    expect([output, live]).toEqual([`${MASK} sk-`, `${MASK} sk-`]);
  });

  it("masks before it cuts and spills", async () => {
    const { output } = await scratchShell({ secrets: [SECRET] }).run(`yes ${SECRET} | head -n 5000`);
    expect(output).not.toMatch(/sk-|cdef/);
    expect(readFileSync(spillPath(output), "utf8")).toBe(`${MASK}\n`.repeat(5000));
    expect(statSync(spillPath(output)).mode & 0o777).toBe(0o600);
  });

  it("bounds a flood in the result, on disk and on screen", async () => {
    const shown = [];
    const started = Date.now();
    const { output } = await scratchShell().run("seq -f %.0f 1 3000000", { onOutput: (text) => shown.push(text) });
    expect(output.length).toBeLessThanOrEqual(24_000);
    expect(output).toMatch(/^1\n2\n.*The first 16 MB are in .*\n3000000\n$/s);
    expect(statSync(spillPath(output)).size).toBe(16 * 2 ** 20);
    expect(shown.length).toBeLessThan((Date.now() - started) / 50 + 3);
    expect(shown.at(-1)).toMatch(/3000000\n$/);
  });

  it("prunes old spill files and nothing else", async () => {
    const { run, spillDir } = scratchShell();
    writeFiles(spillDir, { "output-old.txt": "", "output-new.txt": "", "notes.txt": "" });
    for (const name of ["output-old.txt", "notes.txt"]) utimesSync(join(spillDir, name), 0, 0);
    await run("seq 1 20000");
    expect(readdirSync(spillDir)).toHaveLength(3);
    expect(existsSync(join(spillDir, "output-old.txt"))).toBe(false);
  });

  it("still returns both ends when the spill can't be written", async () => {
    const { output } = await scratchShell({ home: scratchFolder({ ".indusagi": "a file" }) }).run("seq 1 20000");
    expect(output).toMatch(/^1\n.*could not be saved.*20000\n$/s);
  });

  it("describes binary, and keeps the text around it", async () => {
    const bytes = Buffer.from(Array.from({ length: 65_536 }, (_, index) => (index * 167) % 256));
    const { run } = scratchShell({ folder: scratchFolder({ "d.txt": bytes }) });
    const { output } = await run("echo before; cat d.txt; echo; echo after");
    expect(output).toMatch(/^before\n\[64 KB of binary output not shown.*after\n$/s);
    expect(output.length).toBeLessThan(200);
  });

  it("takes neither NUL separators nor Latin-1 for binary", async () => {
    const { run } = scratchShell();
    expect((await run("printf 'a\\0b\\0'")).output).toBe("a␀b␀");
    expect((await run("printf 'caf\\351 noir'")).output).toBe("caf\ufffd noir");
  });

  it("accounts for every character, however the text arrives", () => {
    const folder = scratchFolder();
    const piece = fc
      .tuple(fc.constantFrom("a", "😀", "line\n"), fc.nat(9000))
      .map(([unit, times]) => unit.repeat(times));
    const property = fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      const kept = new BoundedOutput(folder);
      for (const text of pieces) kept.append(text);
      const [whole, taken] = [pieces.join(""), kept.take()];
      expect(kept.take()).toBe("");
      if (whole.length <= 24_000) return void expect(taken).toBe(whole);
      const [start, cut, end] = taken.split(/\n\[(\d+) characters cut.*\]\n/);
      expect(taken.length <= 24_000 && taken.isWellFormed()).toBe(true);
      expect(start + whole.slice(start.length, start.length + Number(cut)) + end).toBe(whole);
      expect(readFileSync(spillPath(taken), "utf8")).toBe(whole);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
