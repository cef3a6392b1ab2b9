import { expect, it } from "vitest";
import { Conversation } from "../../src/app/domain.js";
import { testAgent } from "../support/agent.js";
import { modelServer } from "../support/cli.js";

const greeting = { role: "assistant", blocks: [{ kind: "text", text: "Hello!" }] };
const sharedPrompt = { role: "user", blocks: [{ kind: "text", text: "Hello?" }] };

it.each([
  ["sonnet", greeting],
  ["gpt-4o", greeting],
  ["gpt-6.2-sol", greeting],
  ["sonnet", sharedPrompt],
])("agents on one %s gateway, whose histories begin alike, each send their own", async (name, opening) => {
  const server = await modelServer(({ messages }) => ({ text: messages.at(-1).text.split("\n").at(-1) }));
  const { model } = testAgent({ model: name, env: server.env }).agent;
  const agents = Array.from({ length: 8 }, (_, index) => {
    const seed = { ...Conversation.fresh("seed").state, messages: [opening] };
    return testAgent({ model, conversation: Conversation.fresh(`tenant-${index}`, undefined, seed) }).agent;
  });
  for (const turn of [1, 2]) {
    const secrets = agents.map((_agent, index) => `secret ${turn} of tenant ${index}`);
    const outcomes = await Promise.all(agents.map((agent, index) => agent.submit(secrets[index])));
    expect(outcomes.map(({ answer }) => answer)).toEqual(secrets);
  }
  for (const { userText } of server.requests) expect(new Set(userText.match(/tenant \d/g)).size).toBe(1);
});
