import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { runCli, startCli } from "../support/cli.js";
import { startOAuthServer } from "../support/oauth-server.js";
import { eventually } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";
import { startEditor } from "./acp-editor.js";

const DONE = { text: "done" };
const TERMINAL = { auth: { terminal: true } };
const AUTH_REQUIRED = { code: -32000, message: expect.stringContaining("indusagi auth login") };

/** An editor whose agent knows the model server's address, and has no key. */
async function keylessEditor({ home = scratchFolder(), args = [], ...options } = {}) {
  const env = ({ url }) => ({ ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1` });
  const editor = await startEditor(() => DONE, { ...options, home, args, env });
  return {
    ...editor,
    home,
    authenticate: (methodId = "existing-credential") => editor.agent.request("authenticate", { methodId }),
    login: (provider) => runCli("indusagi", ["auth", "login", provider, "--api-key"], { home, input: "dummy-key\n" }),
    /** Starts a terminal method as the protocol tells an editor to. */
    startMethod(id, input = undefined) {
      const method = editor.authMethods.find((one) => one.id === id);
      return startCli("indusagi", ["--acp", ...args, ...method.args], { home, input });
    },
  };
}

it("offers no terminal to an editor without one, and opens a thread once a key is stored", async () => {
  const editor = await keylessEditor();
  expect(editor.authMethods.map(({ id, type }) => [id, type])).toEqual([["existing-credential", undefined]]);
  await expect(editor.open()).rejects.toMatchObject(AUTH_REQUIRED);
  await expect(editor.authenticate()).rejects.toMatchObject(AUTH_REQUIRED);
  await expect(editor.authenticate("other")).rejects.toMatchObject({ code: -32602 });

  await editor.login("anthropic");
  expect(await editor.authenticate()).toEqual({});
  expect(await (await editor.open()).prompt("go")).toBe("end_turn");
  expect(editor.model.requests[0].headers.authorization).toBe("Bearer dummy-key");
});

it("takes a key in the editor's terminal, whatever flags the agent has", async () => {
  const args = ["--system", "auth", "--permissions", "ask", "-m", "openai/gpt-4o"];
  const editor = await keylessEditor({ args, capabilities: TERMINAL });
  await expect(editor.open()).rejects.toMatchObject(AUTH_REQUIRED);
  expect((await editor.startMethod("openai-api-key", "\n").ended).code).toBe(1);
  expect((await editor.startMethod("openai-api-key", "dummy-key\n").ended).code).toBe(0);
  expect(await (await editor.open()).prompt("go")).toBe("end_turn");
  expect(editor.model.requests[0].headers.authorization).toBe("Bearer dummy-key");
});

it("signs in with a browser from the editor's terminal", async () => {
  const oauth = await startOAuthServer();
  const settings = JSON.stringify({ providers: { openai: { oauth: oauth.endpoints } } });
  const home = scratchFolder({ ".indusagi/settings.json": settings });
  const editor = await keylessEditor({ home, capabilities: TERMINAL });
  const { child, seen, ended } = editor.startMethod("openai-browser");
  await eventually(() => expect(seen.stdout + seen.stderr).toContain("Paste"));
  child.stdin.end(`${await oauth.approve(seen.stdout)}\n`);
  expect((await ended).code).toBe(0);
  expect(await (await editor.open()).prompt("go")).toBe("end_turn");
  expect(editor.model.requests[0].headers.authorization).toBe(`Bearer ${oauth.accessTokens[0]}`);
});

it("offers no sign-in that would leave its provider unusable", async () => {
  const ids = (await keylessEditor({ capabilities: TERMINAL })).authMethods.map(({ id }) => id);
  expect(ids).toContain("anthropic-api-key");
  expect(ids.filter((id) => /anthropic-browser|azure|vertex|ollama/.test(id))).toEqual([]);
});

it("asks for a sign-in when the thread's model has no key, and then offers that provider's models", async () => {
  const editor = await keylessEditor({ args: ["-m", "openai/gpt-4o"] });
  await editor.login("anthropic");
  const session = await editor.open();
  const openAiModels = () => session.option("model").options.filter(({ value }) => value.startsWith("openai/"));
  expect(openAiModels()).toMatchObject([{ value: "openai/gpt-4o", description: "No credential" }]);
  await expect(session.prompt("go")).rejects.toMatchObject(AUTH_REQUIRED);

  await editor.login("openai");
  await editor.authenticate();
  expect(openAiModels().length).toBeGreaterThan(1);
  expect(await session.prompt("go")).toBe("end_turn");
});

it("accepts a local model that was added to the settings after the start", async () => {
  const editor = await keylessEditor({ home: scratchFolder({ ".indusagi/settings.json": "{}" }) });
  const providers = { local: { baseUrl: `${editor.model.url}/v1`, models: [{ id: "small" }] } };
  writeFileSync(join(editor.home, ".indusagi/settings.json"), JSON.stringify({ providers }));
  await editor.authenticate();
  const session = await editor.open();
  await session.setOption("model", "local/small");
  expect(await session.prompt("go")).toBe("end_turn");
});

it("names a damaged credential store", async () => {
  const editor = await keylessEditor({ home: scratchFolder({ ".indusagi/auth.json": "{broken" }) });
  await expect(editor.authenticate()).rejects.toThrow("auth.json");
  await expect(editor.open()).rejects.toThrow("auth.json");
});
