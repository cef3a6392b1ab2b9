import { expect, onTestFinished, test } from "vitest";
import { createAgent } from "../../src/app/index.js";
import { model, READ_TOOL } from "../adapters/models/harness.js";

const env = { ANTHROPIC_API_KEY: "k", OPENAI_API_KEY: "k", GEMINI_API_KEY: "k" };
const MODELS = ["sonnet", "gpt-4o", "gpt-6.2-sol", "gemini-4-neon"];
const STEP = { thinking: "Hm.", text: "\n", calls: [{ name: "look" }, { name: "look", input: { path: "a" } }] };

function agentOn(gateway) {
  const tools = [{ ...READ_TOOL, name: "look", effect: "read", run: ({ path }) => ({ output: path ?? "" }) }];
  const agent = createAgent({ model: gateway, tools, env: {}, maxIterations: 60 });
  onTestFinished(() => agent.close());
  return agent;
}

/** The request up to the end of its last message. Cache markers move, which caches allow. */
function promptOf({ body: { messages, input, contents, ...fields } }) {
  const json = JSON.stringify({ ...fields, history: messages ?? input ?? contents }, (key, value) =>
    key === "cache_control" ? undefined : value,
  );
  return json.slice(0, -"]}".length);
}

test.each(MODELS)("over 50 steps and two turns, each request to %s extends the last unchanged", async (name) => {
  const script = ({ step }) => (step % 25 === 24 ? { thinking: "Hm.", text: "Done" } : STEP);
  const { gateway, server } = await model(name, script, { env });
  const agent = agentOn(gateway);
  for (const prompt of ["First", "Second"]) expect((await agent.submit(prompt)).answer).toBe("Done");
  const prompts = server.requests.map(promptOf);
  expect(prompts.slice(1).map((prompt, index) => prompt.startsWith(prompts[index]))).toEqual(Array(49).fill(true));
  expect(server.refusals).toEqual([]);
});

test.each(MODELS)("an agent leaves %s for each other protocol between two steps, and comes back", async (name) => {
  const script = ({ step }) => (step < 8 ? STEP : { text: "Done" });
  const home = await model(name, script, { env });
  const open = (other) => home.directory.open(home.directory.find(other).value);
  const agent = agentOn(home.gateway);
  const onEvent = ({ kind }) => {
    const steps = home.server.requests.length;
    if (kind === "tool_finished") agent.model = open(steps % 2 === 0 ? name : MODELS[(steps - 1) / 2]);
  };
  expect((await agent.submit("Go", { onEvent })).answer).toBe("Done");
  expect(new Set(home.server.requests.map(({ protocol }) => protocol)).size).toBe(4);
  expect(home.server.refusals).toEqual([]);
});
