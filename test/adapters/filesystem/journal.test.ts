import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createJournal, openJournal, readJournal } from "../../../src/adapters/base/files/journal.js";
import { scratchFolder } from "../../support/scratch.js";
import { program } from "./other-process.js";

const holding = (content) => `${scratchFolder({ log: content })}/log`;
const open = (path) => openJournal(path, () => {});

function replay(path) {
  const records = [];
  const read = readJournal(path, (record) => records.push(record));
  return { records, ...read.value, error: read.error };
}

describe("records", () => {
  test("nothing exists before the first append, and what then exists is private", () => {
    const root = scratchFolder();
    const journal = createJournal(`${root}/new/log`);
    expect(readdirSync(root)).toEqual([]);
    journal.append({ text: "a\u2028b\u2029" });
    journal.close();
    expect(readFileSync(`${root}/new/log`, "utf8")).toBe('{"text":"a\\u2028b\\u2029"}\n');
    expect(["new", "new/log"].map((path) => statSync(`${root}/${path}`).mode & 0o777)).toEqual([0o700, 0o600]);
    expect(readdirSync(`${root}/new`)).toEqual(["log"]);
  });

  test("a new journal never joins an existing file", () => {
    const path = holding("1\n");
    expect(createJournal(path).append(2).error).toMatch(/already exists/);
    expect(replay(path).records).toEqual([1]);
  });

  test("wherever the tail is torn, whole records survive and the next is not swallowed", () => {
    const records = [{ first: true }, { text: "größe 😀" }, { last: true }];
    const lines = records.map((record) => `${JSON.stringify(record)}\n`);
    const whole = Buffer.from(lines.join(""));
    const path = holding("");
    for (let size = lines[0].length - 1; size <= whole.length; size++) {
      writeFileSync(path, whole.subarray(0, size));
      const journal = open(path).value;
      journal.append("next");
      journal.close();
      const intact = whole.subarray(0, size).toString().split("}").length - 1;
      expect(replay(path).records).toEqual([...records.slice(0, intact), "next"]);
    }
  });

  test("bad lines in the middle hide nothing after them, and make one warning", () => {
    const path = holding(`1\n${"\0\0\0\n".repeat(7)}2\n`);
    const warnings = [`skipped 7 damaged lines of ${path} (line 2, 3, 4, 5, 6, ...)`];
    expect(replay(path)).toMatchObject({ records: [1, 2], warnings });
  });

  test("a line too long to hold is skipped", () => {
    const path = holding("1\n");
    truncateSync(path, 300 * 2 ** 20);
    appendFileSync(path, "\n2\n");
    expect(replay(path)).toMatchObject({ records: [1, 2], warnings: [expect.stringContaining("line 2")] });
  });

  test("a huge file with no line break is refused without being read to its end", () => {
    const path = holding("");
    truncateSync(path, 2 ** 40);
    expect(readJournal(path, () => {}).error.kind).toBe("refused");
  });

  test("a byte order mark, CRLF and blank lines are no damage", () => {
    expect(replay(holding('\uFEFF1\r\n\r\n"é"\r\n'))).toMatchObject({ records: [1, "é"], warnings: [] });
  });

  test("records of any size come back whole", () => {
    const sizes = fc.array(fc.oneof(fc.nat(9), fc.nat(200_000)), { minLength: 1, maxLength: 6 });
    const property = fc.property(sizes, (lengths) => {
      const records = lengths.map((length) => "é😀".repeat(length));
      const path = holding("");
      const journal = createJournal(path);
      for (const record of records) journal.append(record);
      journal.close();
      return replay(path).records.join() === records.join();
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test("a rejected first record refuses the file, and frees the lock", () => {
    const path = holding("1\n2");
    const opened = openJournal(path, () => {
      throw new Error("too new");
    });
    expect(opened.error).toEqual({ kind: "refused", message: expect.stringContaining("too new") });
    expect([readFileSync(path, "utf8"), open(path).ok]).toEqual(["1\n2", true]);
  });

  test("a pipe is refused without blocking", () => {
    const pipe = `${scratchFolder()}/pipe`;
    execFileSync("mkfifo", [pipe]);
    expect(open(pipe).error.kind).toBe("refused");
  });

  test("an append that fills the disk leaves no trace, and the next one works", async () => {
    const path = holding("");
    const writer = program(`
      import { createJournal } from "./base/files/journal.js";
      const journal = createJournal(process.argv[2]);
      console.log(JSON.stringify([1, "x".repeat(20_000), 2].map((record) => journal.append(record).ok)));
    `)([path], { diskFull: true });
    expect(await writer.answer()).toEqual([true, false, true]);
    expect(readFileSync(path, "utf8")).toBe("1\n2\n");
  });
});

describe("the writer's lock", () => {
  /** Tries to open the journal each time it is sent a line, and keeps what it gets. */
  const contender = () =>
    program(`
      import { openJournal } from "./base/files/journal.js";
      process.stdin.on("data", () => console.log(JSON.stringify(openJournal(process.argv[2], () => {}).ok)));
      console.log('"ready"');
    `);
  const attempt = ({ child, answer }) => {
    child.stdin.write("\n");
    return answer();
  };

  function renameHolder(path, rename) {
    const [holder] = readdirSync(`${path}.lock`);
    renameSync(`${path}.lock/${holder}`, `${path}.lock/${rename(holder)}`);
  }

  test("names a live holder, and is free as soon as that is killed", async () => {
    const path = holding("1\n");
    const holder = contender()([path]);
    await holder.answer();
    await attempt(holder);
    expect(open(path).error).toEqual({
      kind: "held",
      message: expect.stringContaining(`process ${holder.child.pid} on `),
    });
    await holder.kill();
    expect(open(path).ok).toBe(true);
  });

  test("goes to exactly one of those who race for a dead holder's", async () => {
    const path = holding("1\n");
    const start = contender();
    const rivals = Array.from({ length: 6 }, () => start([path]));
    await Promise.all(rivals.map(({ answer }) => answer()));
    while (rivals.length > 0) {
      const won = await Promise.all(rivals.map(attempt));
      expect(won.filter(Boolean)).toHaveLength(1);
      await rivals.splice(won.indexOf(true), 1)[0].kill();
    }
  });

  test("is not kept alive by a later process with the holder's pid", () => {
    const path = holding("1\n");
    open(path);
    renameHolder(path, (holder) => holder.replace(/-\d+@/, "-1@"));
    expect(open(path).ok).toBe(true);
  });

  test("is never taken from another host, and says how to clear it", () => {
    const path = holding("1\n");
    open(path);
    renameHolder(path, (holder) => holder.replace(/-\d+@.*/, "-1@elsewhere"));
    expect(open(path).error.message).toContain(`on elsewhere; if that has ended, delete ${path}.lock`);
  });

  test("holds under a second name, and isn't blocked by an empty leftover", () => {
    const path = holding("1\n");
    mkdirSync(`${path}.lock`);
    symlinkSync(path, `${path}-alias`);
    expect([open(path).ok, open(`${path}-alias`).error.kind]).toEqual([true, "held"]);
  });

  test("stops its writer once someone has removed it", () => {
    const path = holding("1\n");
    const journal = open(path).value;
    rmSync(`${path}.lock`, { recursive: true });
    expect(journal.append(2).error).toMatch(/lock was removed/);
  });
});
