import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { parseLines } from "./json-lines.js";

const KEY = "the-real-key-of-this-test";
const usage = { inputTokens: 1000, cacheReadTokens: 500, outputTokens: 100 };
const calling = (name, input) => ({ calls: [{ name, input }], usage });

/** Solves the task about a header, after one failed call, and gives the same answer to the other task. */
function answerer({ step }) {
  const answer = { path: "answer.txt", content: "src/finishers/cache.js:limitCaching\n" };
  return [calling("read_file", { path: "missing.js" }), calling("write_file", answer), { text: "Done.", usage }][step];
}

function startEval(server, out, ...flags) {
  const args = ["--model", "claude-sonnet-4-6", "--tasks", "javascript-find", "--out", out, ...flags];
  const child = spawn(process.execPath, ["--import", "tsx", join(import.meta.dirname, "main.ts"), ...args], {
    env: { ...process.env, ANTHROPIC_BASE_URL: server.url, ANTHROPIC_API_KEY: KEY },
  });
  onTestFinished(() => void child.kill());
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { child, ended: ended.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
}

const runEval = (...args) => startEval(...args).ended;
const resultsIn = (out) => parseLines(readFileSync(join(out, "results.jsonl"), "utf8"));

it("scores one task as solved and one as failed, and meters both", async () => {
  const [server, out] = [await modelServer(answerer), scratchFolder()];
  const { code, stdout } = await runEval(server, out, "--max-tokens", "2000");

  expect(code).toBe(0);
  const measured = { steps: 3, calls: 2, failedCalls: 1, ending: "finished", cost: expect.closeTo(0.01395, 6) };
  expect(resultsIn(out).sort((a, b) => b.solved - a.solved)).toMatchObject([
    { task: "javascript-find-header", solved: true, ...measured },
    { task: "javascript-find-order", solved: false, problem: expect.stringContaining("answer is wrong"), ...measured },
  ]);
  expect(stdout).toMatch(
    /tune half.*\| indusagi \| 1 \| 1 \| 1 \(100%\) \| 21% to 100% \| 4,500 \| 300 \|.*report half/s,
  );
  expect(stdout).toContain("Skipped pi: @earendil-works/pi-coding-agent is not installed");
  expect(server.requests.map(({ maxTokens }) => maxTokens)).toEqual(Array(6).fill(2000));
  const diff = readFileSync(join(out, "transcripts/javascript-find-header/ours-1/changes.diff"), "utf8");
  expect(diff).toContain("+src/finishers/cache.js:limitCaching");
});

it("resumes after an interruption, without repeating a run or mixing setups", async () => {
  const out = scratchFolder();
  const server = await modelServer((request) => {
    if (server.requests.length !== 4) return answerer(request);
    first.child.kill("SIGINT");
    return { stall: true };
  });
  const first = startEval(server, out);
  expect(await first.ended).toMatchObject({ code: 130, stdout: expect.stringContaining("Only 1 of 2 runs are done") });
  appendFileSync(join(out, "results.jsonl"), '{"agent":"ou');

  expect(await runEval(server, out, "--steps", "5")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("steps was 30"),
  });
  expect(await runEval(server, out)).toMatchObject({ code: 0 });
  expect(
    resultsIn(out)
      .map(({ solved }) => solved)
      .sort(),
  ).toEqual([false, true]);
  expect(server.requests).toHaveLength(7);
});

it("doesn't count an outage, and keeps a key that the provider echoes out of every file", async () => {
  const [server, out] = [await modelServer(() => ({ status: 401, message: `bad key ${KEY}` })), scratchFolder()];
  const { code, stdout, stderr } = await runEval(server, out, "--half", "tune");

  expect(code).toBe(1);
  expect(stdout).toContain("Only 0 of 1 runs are done");
  expect(stderr).toMatch(/not counted, as the provider failed \(401\).*bad key \[key\]/);
  expect(JSON.stringify(server.requests[0].headers)).toContain(KEY);
  const names = readdirSync(out, { recursive: true }).filter((name) => name.includes("."));
  const written = names.map((name) => readFileSync(join(out, name), "utf8")).join();
  expect(written).toContain("bad key [key]");
  expect(written).not.toContain(KEY);
});

it("stops at the step limit, and checks the work so far", async () => {
  const [server, out] = [await modelServer(answerer), scratchFolder()];
  await runEval(server, out, "--half", "tune", "--steps", "2");
  expect(resultsIn(out)).toMatchObject([{ solved: true, ending: "steps", steps: 2, failedCalls: 1 }]);
  expect(server.requests).toHaveLength(2);
});

it("gives no score to a local model that calls no tool, and sends it seeds but no provider's key", async () => {
  const [server, out] = [await modelServer(() => ({ text: "I would look at it." })), scratchFolder()];
  const { stdout } = await runEval(server, out, "--half", "tune", "--base-url", `${server.url}/v1`, "--seeds", "7,8");
  expect(stdout).toContain("can't call tools, so there is no score");
  expect(stdout).not.toContain("Solved");
  expect(server.requests.map(({ body, headers }) => [body.seed, headers.authorization])).toEqual([
    [7, undefined],
    [8, undefined],
  ]);
});
