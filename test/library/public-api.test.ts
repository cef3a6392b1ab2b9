import { expect, test } from "vitest";
import * as api from "../../src/app/index.js";
import { scratchFolder } from "../support/scratch.js";
import { runNode } from "./programs.js";

const COMMAND_VALUES = `run renderUsage resolveVersion tokenizeInvocation FLAG_SPECS selectRunner RUNNERS OneShotRunner
  WireRunner ReplRunner TextView END_OF_INPUT buildBootContext runStages BOOT_STAGES composeToolBoxes Locator
  loadSettings resolveModelId DEFAULT_SETTINGS applyUpgrades UPGRADES runAuthCommand`.split(/\s+/);

function memoryIo() {
  const seen = { stdout: "", stderr: "" };
  const into = (stream) => (text) => {
    seen[stream] += text;
  };
  const output = { write: into("stdout"), writeError: into("stderr") };
  const cwd = scratchFolder({ "script.json": '[{"text":"Hello."}]' });
  return { seen, io: { output, input: { nextLine: async () => undefined }, cwd, env: { HOME: scratchFolder() } } };
}

test("the commands' parts are all exported", () => {
  expect(Object.keys(api)).toEqual(expect.arrayContaining(COMMAND_VALUES));
});

test("their types are too, a tool's input is typed from its schema, and the examples type-check", async () => {
  const examples = ["custom-tool", "custom-view", "scripted-test", "sse-server", "team"];
  const { code, stdout } = await runNode([
    "node_modules/typescript/bin/tsc",
    ..."--ignoreConfig --noEmit --strict --module nodenext --types node --skipLibCheck".split(" "),
    ..."--allowJs --checkJs --noImplicitAny false".split(" "),
    "test/library/samples/consumer.ts",
    ...examples.map((name) => `docs/examples/${name}.mjs`),
  ]);
  expect(stdout).toBe("");
  expect(code).toBe(0);
});

test("run drives a command line in this process, and returns its exit code", async () => {
  const { io, seen } = memoryIo();
  expect(await api.run(["-m", "scripted/script.json", "--print", "explain", "this repo"], io)).toBe(0);
  expect(await api.run(["--bogus"], io)).toBe(2);
  expect(seen).toEqual({ stdout: "Hello.\n", stderr: 'unrecognised flag "--bogus".\n' });
});

test("boot and a runner can be driven by hand", async () => {
  const { io, seen } = memoryIo();
  const invocation = api.tokenizeInvocation(["-m", "scripted/script.json", "-p", "hi"]);
  const context = await api.buildBootContext(invocation.value, io);
  const code = await api.selectRunner(context.invocation).value.run(context);
  for (const close of context.closables.splice(0).reverse()) await close();
  expect([code, seen]).toEqual([0, { stdout: "Hello.\n", stderr: "" }]);
});

test("settings and the model resolve without a boot", async () => {
  const settings = await api.loadSettings(new api.Locator(), scratchFolder());
  expect(settings).toEqual(api.DEFAULT_SETTINGS);
  expect(api.resolveModelId(settings, "no-such-model")).toBe("claude-sonnet-4");
});

test("runAuthCommand reports a stored credential without showing it, and returns 2 for bad usage", async () => {
  const stored = { openai: { accessToken: "dummy-stored-token", updatedAt: 1 } };
  const env = { HOME: scratchFolder({ ".indusagi/auth.json": JSON.stringify(stored) }) };
  const lines = [];
  const io = { print: (line) => lines.push(line), warn: (line) => lines.push(line), ask: async () => "" };
  expect(await api.runAuthCommand(["status"], io, env)).toBe(0);
  expect(lines.join("\n")).toMatch(/openai.*no expiry recorded/);
  expect(lines.join("\n")).not.toContain("dummy-stored-token");
  expect(await api.runAuthCommand([], io, env)).toBe(2);
});
