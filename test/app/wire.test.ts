import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { StreamSource } from "../../src/adapters/cli-text/stream-source.js";
import { parseRequest } from "../../src/adapters/wire/wire-format.js";
import { call } from "../support/agent.js";
import { modelServer } from "../support/cli.js";
import { runHere, scripted } from "../support/in-process.js";

const json = JSON.stringify;
const submit = (input, more) => json({ type: "submit", input, ...more });
const once = (text, line) => async (seen) => {
  await vi.waitUntil(() => seen.stdout.includes(text), { timeout: 30_000, interval: 2 });
  return line;
};

async function wire(script, lines, argv = []) {
  const ended = await runHere(["--json", ...scripted(script), ...argv], { lines });
  const out = ended.stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return {
    ...ended,
    out,
    of: (type) => out.filter((line) => line.type === type),
    kinds: out.map(({ type, event }) => event?.kind ?? type),
  };
}

describe("wire mode", () => {
  it("gives compact lines with their keys in order, and one result for each submit", async () => {
    const usage = { inputTokens: 3, outputTokens: 2 };
    const script = [{ thinking: "t", ...call("list_directory"), usage }, { text: "hi", usage }, { text: "again" }];
    const { stdout, kinds, code } = await wire(script, [submit("two")], ["one"]);
    expect([code, kinds.join(" ")]).toEqual([
      0,
      "snapshot thinking_delta usage tool_started tool_finished text_delta usage settled result snapshot text_delta usage settled result",
    ]);
    const lines = stdout.replace(/"(runId|sessionId|model|id|callId)":"[^"]*"/g, '"$1":"_"').split("\n");
    expect(lines.slice(3, 6)).toEqual([
      '{"type":"event","event":{"kind":"tool_started","id":"_","name":"list_directory","input":{}}}',
      '{"type":"event","event":{"kind":"tool_finished","id":"_","name":"list_directory","outcome":{"id":"_","output":"[empty folder]","isError":false}}}',
      '{"type":"event","event":{"kind":"text_delta","delta":"hi"}}',
    ]);
    expect(lines[8]).toBe(
      '{"type":"result","snapshot":{"runId":"_","sessionId":"_","phase":"settled","messages":[' +
        '{"role":"user","blocks":[{"kind":"text","text":"one"}]},' +
        '{"role":"assistant","blocks":[{"kind":"thinking","text":"t"},{"kind":"tool_call","id":"_","name":"list_directory","input":{}}]},' +
        '{"role":"tool","blocks":[{"kind":"tool_result","callId":"_","output":"[empty folder]","isError":false}]},' +
        '{"role":"assistant","blocks":[{"kind":"text","text":"hi"}]}],"pending":[],"usageTotal":{"inputTokens":6,"outputTokens":4},"model":"_"}}',
    );
  });

  it("ignores blank lines, answers a bad one with an error, and goes on", async () => {
    const bad = [
      "{",
      "null",
      "[]",
      json({ type: "nope" }),
      json({ type: "submit" }),
      submit(" "),
      json({ type: "steer", input: "x" }),
      json({ type: "approve", id: "x", allow: true }),
      json({ type: "approve", id: "x", allow: true, remember: "everything" }),
      { limitBytes: 1024 },
    ];
    const { of } = await wire([{ text: "hi" }], ["", " ", ...bad, submit("go")]);
    expect([of("error").length, of("result").length]).toEqual([bad.length, 1]);
  });

  it("reports a fault as an event and a result, never as text, and still exits 0", async () => {
    const { kinds, of, code } = await wire([{ error: { kind: "fatal", message: "403" } }], [submit("go")]);
    expect([code, kinds, of("result")[0].snapshot.error]).toEqual([
      0,
      ["snapshot", "faulted", "result"],
      { kind: "model_failed", message: "403" },
    ]);
  });

  it("aborts the running submit, and steers the next", async () => {
    const lines = [submit("a"), submit("b"), json({ type: "abort" }), json({ type: "steer", input: "and c" })];
    const { of } = await wire([{ text: "hi", delayMs: 50 }, { text: "more" }], lines);
    expect(of("result").map(({ snapshot }) => snapshot.phase)).toEqual(["faulted", "settled"]);
    expect(json(of("result")[1])).toContain("and c");
  });

  it.each([
    ["are refused at once by default", [submit("go")], [], 0],
    [
      "can be given",
      [
        submit("go", { approvals: true }),
        once("approval_requested", json({ type: "approve", id: "approval-1", allow: true })),
      ],
      ["f"],
      1,
    ],
    ["are refused when the input ends", [submit("go", { approvals: true }), once("approval_requested")], [], 1],
  ])("approvals %s", async (_name, lines, files, asked) => {
    const { cwd, kinds } = await wire([call("write_file", { path: "f", content: "" }), { text: "ok" }], lines, [
      "--permissions",
      "ask",
    ]);
    expect([readdirSync(cwd), kinds.filter((kind) => kind === "approval_requested").length, kinds.at(-1)]).toEqual([
      files,
      asked,
      "result",
    ]);
  });

  it("offers all edits, and takes the answer", async () => {
    const script = [...["a", "b"].map((path) => call("write_file", { path, content: "" })), { text: "ok" }];
    const answer = json({ type: "approve", id: "approval-1", allow: true, remember: "edits" });
    const lines = [submit("go", { approvals: true }), once('"offersAllEdits":true', answer), once('"result"')];
    const { cwd } = await wire(script, lines, ["--permissions", "ask"]);
    expect(readdirSync(cwd)).toEqual(["a", "b"]);
  });

  it("names a teammate that can't be steered", async () => {
    const lines = ['{"type":"steer","input":"x","teammate":"nobody"}'];
    const { stdout } = await runHere(["--json", ...scripted([])], { lines });
    expect(JSON.parse(stdout)).toEqual({ type: "error", message: 'no teammate "nobody" is at work' });
  });

  it("escapes the line separators that aren't LF", async () => {
    const { stdout, of } = await wire([{ text: "a\u2029b" }], [submit("x\u2028y")]);
    expect(stdout).not.toMatch(/[\u2028\u2029]/);
    expect(of("result")[0].snapshot.messages.map(({ blocks }) => blocks[0].text)).toEqual(["x\u2028y", "a\u2029b"]);
  });

  it("holds the model's stream back while the reader is behind", async () => {
    const server = await modelServer([{ deltas: 20_000 }]);
    let behind = false;
    let overruns = 0;
    let writes = 0;
    function write() {
      writes++;
      if (behind) overruns++;
      behind = true;
      return new Promise(setImmediate).then(() => void (behind = false));
    }
    await runHere(["--json", "go"], { env: server.env, output: { write, writeError() {} } });
    expect([writes > 20, overruns]).toEqual([true, 0]);
  });
});

describe("reading lines", () => {
  async function linesOf(chunks, limit) {
    const source = new StreamSource({ stdin: Readable.from(chunks) }, limit);
    const lines = [];
    for (let line = await source.nextLine(); line !== undefined; line = await source.nextLine()) lines.push(line);
    return lines;
  }

  it("splits on LF alone, wherever the chunks fall, and drops only an oversized line", async () => {
    const line = fc
      .array(fc.constantFrom("a", "Ω", "😀", "\u2028", "\r "), { maxLength: 9 })
      .map((parts) => parts.join(""));
    async function holds(lines, size) {
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(""));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      expect(await linesOf(chunks, 16)).toEqual(
        lines.map((text) => (Buffer.byteLength(text) > 16 ? { limitBytes: 16 } : text)),
      );
    }
    await fc.assert(fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), holds), { seed: 9 });
    expect(await linesOf([Buffer.from("\ufeffa\r\nlast")])).toEqual(["a", "last"]);
  });

  it("turns any line into a request or an error", () => {
    const request = fc.record({
      type: fc.constantFrom("submit", "steer", "approve", "abort", "toString"),
      input: fc.jsonValue(),
      allow: fc.jsonValue(),
    });
    const holds = (line) => {
      const parsed = parseRequest(line);
      expect(typeof (parsed.ok ? (parsed.value.type === "submit" ? parsed.value.input : "") : parsed.error)).toBe(
        "string",
      );
    };
    fc.assert(
      fc.property(
        fc.oneof(
          fc.string(),
          fc.json(),
          request.map((value) => json(value)),
        ),
        holds,
      ),
      { seed: 10, numRuns: 500 },
    );
  });
});
