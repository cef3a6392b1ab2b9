import { expect, it } from "vitest";
import { modelServer, runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const CALL = { thinking: "391.", calls: [{ name: "get_password", input: { number: 391 } }] };
const answer = ({ results }) => ({ text: results[0], usage: { inputTokens: 40, cacheReadTokens: 600 } });

async function check(script, ...args) {
  const server = await modelServer(script);
  const cwd = scratchFolder({ "AGENTS.md": "A private rule." });
  return { server, ...(await runCli("indusagi", ["doctor", "--live", ...args], { cwd, env: server.env })) };
}

it.each([
  ["sonnet", 2, 10],
  ["opus", 4, 20],
  ["gpt-6.2-sol", 2, 10],
])("reports what works on %s, within a cent and without the project", async (model, inputRate, outputRate) => {
  const { code, stdout, server } = await check((request) => (request.step === 0 ? CALL : answer(request)), "-m", model);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Streaming +works.*\nTools +works.*\nThinking replay +works.*\nCaching +works: 600 tokens/);
  const [first, second] = server.requests;
  expect((((first.bytes + second.bytes) / 4) * inputRate + second.maxTokens * outputRate) / 1e6).toBeLessThan(0.01);
  expect(JSON.stringify(first.body)).not.toContain("private rule");
});

it("gives the exact refusal, and doesn't repair it", async () => {
  const message = "messages.1: Invalid `signature` in `thinking` block";
  const { code, stdout, server } = await check([CALL, { status: 400, message }, { text: "repaired" }]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Thinking replay +failed/);
  expect(stdout).toContain(`request 2: Anthropic answered 400: ${message}`);
  expect(server.requests).toHaveLength(2);
});

it("says when the model makes no call", async () => {
  const { code, stdout } = await check([{ text: "It is 391." }]);
  expect(code).toBe(1);
  expect(stdout).toContain('the model made no call, and said "It is 391."');
});

it("sends nothing to a model that is too dear, unless the cap is raised", async () => {
  const { code, stderr, server } = await check([], "-m", "fable");
  expect(code).toBe(2);
  expect(stderr).toContain("Pass --max-cost 0.03");
  expect(server.requests).toEqual([]);
});
