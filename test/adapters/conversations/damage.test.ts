import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { journalStore } from "../../../src/adapters/stores/conversations/journal-store.js";
import { modelServer } from "../../support/cli.js";
import { runHere } from "../../support/in-process.js";
import { parseJsonLines } from "../../support/json-lines.js";
import { scratchFolder } from "../../support/scratch.js";
import { damaged } from "../../support/seeded.js";

const sample = (name) => readFileSync(join(import.meta.dirname, "samples", name), "utf8");
const JOURNAL = sample("version-1.jsonl");
const RECORDS = parseJsonLines(JOURNAL);
const RUNS = { seed: 1, numRuns: Number(process.env.TEST_RUNS ?? 60) };

test.each([
  ["talk.jsonl", damaged(RECORDS).map((records) => records.map((record) => `${JSON.stringify(record)}\n`).join(""))],
  ["talk.json", damaged(JSON.parse(sample("version-1.json"))).map((document) => JSON.stringify(document))],
])("%s goes on, or is refused and left alone, whichever value in it is damaged", async (name, texts) => {
  const server = await modelServer(() => ({ text: "fine" }));
  const options = { cwd: scratchFolder(), home: scratchFolder(), env: server.env };
  const path = join(options.cwd, name);
  async function holds(text) {
    writeFileSync(path, text);
    const { code, stdout, stderr } = await runHere(["-m", "sonnet", "--session", name, "go"], options);
    if (code === 0) expect(stdout).toBe("fine\n");
    else expect([stderr, readFileSync(path, "utf8")]).toEqual([expect.stringContaining("left it alone"), text]);
  }
  await fc.assert(fc.asyncProperty(texts, holds), RUNS);
});

test("no bytes after a journal's first line hide the record that is written next", async () => {
  const folder = scratchFolder();
  const bytes = Buffer.from(JOURNAL);
  const place = fc.integer({ min: bytes.indexOf("\n") + 1, max: bytes.length });
  const message = { role: "user", blocks: [{ kind: "text", text: "next" }] };
  async function holds(from, junk, to) {
    writeFileSync(`${folder}/a.jsonl`, Buffer.concat([bytes.subarray(0, from), junk, bytes.subarray(to, -9)]));
    const { log } = (await journalStore(folder).open("a")).value;
    await log.append({ type: "user", message });
    await log.close();
    expect((await journalStore(folder).read("a")).value.state.messages.at(-1)).toEqual(message);
  }
  await fc.assert(fc.asyncProperty(place, fc.uint8Array(), place, holds), RUNS);
});
