import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { eventually } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";
import { choose, startEditor } from "./acp-editor.js";

const DONE = { text: "done" };
const WRITE = { calls: [{ name: "write_file", input: { path: "a", content: "new\n" } }] };
const GPT = "openai/gpt-6.2-sol";
const protocolsOf = ({ model }) => model.requests.map(({ protocol }) => protocol);

it("offers the usable models, and switches one thread to the chosen one", async () => {
  const editor = await startEditor(() => DONE);
  const [session, other] = [await editor.open(), await editor.open()];
  const { category, currentValue, options } = session.option("model");
  const values = options.map(({ value }) => value);
  expect([category, values.includes(currentValue)]).toEqual(["model", true]);
  expect([...new Set(values.map((value) => value.split("/")[0]))].sort()).toEqual(["anthropic", "openai"]);

  await session.prompt("one");
  const { configOptions } = await session.setOption("model", GPT);
  expect(configOptions).toMatchObject([{ id: "mode" }, { id: "model", currentValue: GPT }]);
  await session.prompt("two");
  await other.prompt("three");
  expect(protocolsOf(editor)).toEqual(["anthropic", "openai-responses", "anthropic"]);
  expect(editor.model.requests[1].userText).toMatch(/one.*two/s);
});

it("stores the choice with the conversation, even if no prompt follows it", async () => {
  const home = scratchFolder();
  const first = await startEditor([DONE], { home });
  const { cwd, sessionId, prompt, setOption } = await first.open();
  await prompt("one");
  await setOption("model", GPT);
  await first.quit();

  const second = await startEditor([DONE], { home });
  const loaded = await second.open(cwd, { load: sessionId });
  expect(loaded.option("model").currentValue).toBe(GPT);
  await loaded.prompt("two");
  expect(protocolsOf(second)).toEqual(["openai-responses"]);
});

it("lets a running prompt finish on its model", async () => {
  async function answer({ params: { sessionId } }) {
    await editor.agent.request("session/set_config_option", { sessionId, configId: "model", value: GPT });
    return choose("once");
  }
  const editor = await startEditor([WRITE, DONE, DONE], { args: ["--permissions", "ask"], answer });
  const session = await editor.open();
  await Promise.all([session.prompt("one"), session.prompt("two")]);
  expect(protocolsOf(editor)).toEqual(["anthropic", "anthropic", "openai-responses"]);
});

it("keeps a choice that was made during a prompt which the thread's closing cut short", async () => {
  const editor = await startEditor([{ text: "so far", stall: true }]);
  const session = await editor.open();
  const prompt = session.prompt("go");
  await eventually(() => expect(session.said()).toBe("so far"));
  await session.setOption("model", GPT);
  await session.close();
  expect(await prompt).toBe("cancelled");
  const { configOptions } = await editor.open(session.cwd, { load: session.sessionId });
  expect(configOptions).toMatchObject([{ id: "mode" }, { id: "model", currentValue: GPT }]);
});

it("reports a switch through /model, to an unlisted model too, and is silent when nothing changed", async () => {
  const session = await (await startEditor([DONE])).open();
  await session.prompt("go");
  expect(session.updates("config_option_update")).toEqual([]);
  await session.prompt("/model openai/unlisted");
  const { currentValue, options } = session.option("model");
  expect([currentValue, options[0].value]).toEqual(["openai/unlisted", "openai/unlisted"]);
  expect(options[0].description).toContain("context");
});

it("keeps the mode option and the session mode in step", async () => {
  const session = await (await startEditor([WRITE, DONE])).open();
  await session.setOption("mode", "read-only");
  await session.prompt("go");
  expect(existsSync(join(session.cwd, "a"))).toBe(false);
  await session.setMode("ask");
  await session.prompt("/plan");
  const modes = ["read-only", "ask", "plan"];
  expect(session.updates("current_mode_update").map((one) => one.currentModeId)).toEqual(modes);
  expect(session.updates("config_option_update").map((one) => one.configOptions[0].currentValue)).toEqual(modes);
});

it("refuses an unknown option, an unusable model and a value of the wrong type", async () => {
  const editor = await startEditor([]);
  const { sessionId, updates } = await editor.open();
  for (const params of [
    { configId: "colour", value: "red" },
    { configId: "mode", value: "boundless" },
    { configId: "model", value: "google/gemini-4-neon" },
    { configId: "model", type: "boolean", value: true },
  ]) {
    const setting = editor.agent.request("session/set_config_option", { sessionId, ...params });
    await expect(setting).rejects.toMatchObject({ code: -32602 });
  }
  expect(updates("config_option_update")).toEqual([]);
});
