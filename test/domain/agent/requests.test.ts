import { expect, it } from "vitest";
import { testAgent } from "../../support/agent.js";
import { modelServer } from "../../support/cli.js";

async function served(model, script, options = {}) {
  const server = await modelServer(script);
  return { server, ...testAgent({ model, env: server.env, ...options }) };
}

it("a call's arguments go back to the Responses API exactly as the model wrote them", async () => {
  const written = '{ "path": "\\u002e" }';
  const calls = [{ name: "list_directory", input: written }];
  const { agent, server } = await served("gpt-6.2-sol", [{ thinking: "Look.", calls }, { text: "done" }]);
  await agent.submit("go");
  expect(server.requests[1].body.input.find(({ type }) => type === "function_call").arguments).toBe(written);
});

it("a summary, which no later request extends, doesn't pay for Claude's cache", async () => {
  const reply = ({ tools }) => ({ text: tools.length > 0 ? "word ".repeat(500) : "A summary." });
  const { agent, server } = await served("sonnet", reply);
  for (let turn = 0; turn < 12; turn++) await agent.submit("go");
  await agent.compact();
  const isCached = ({ body }) => JSON.stringify(body).includes("cache_control");
  expect(server.requests.slice(11).map(isCached)).toEqual([true, false]);
});

it.each([true, false])("the model is told if the network is off (%s)", async (isOff) => {
  const { agent, server } = await served("sonnet", [{ text: "ok" }], {
    mode: "workspace",
    settings: { sandbox: { network: !isOff } },
  });
  await agent.submit("go");
  expect(JSON.stringify(server.requests[0].body.system).includes("network is off")).toBe(isOff);
});
