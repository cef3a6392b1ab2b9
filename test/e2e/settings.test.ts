import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { contentsOf } from "../adapters/git/fixtures.js";
import { modelServer, runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

it("changing the model and the mode rewrites no settings, and stores no expanded secret", async () => {
  const server = await modelServer([{ text: "ok" }]);
  const token = "a-made-up-token-for-this-test";
  const settings = `// mine\n{ "mcpServers": { "notes": { "command": "false", "env": { "TOKEN": "\${FAKE_TOKEN}" } } }, }`;
  const home = scratchFolder({ ".indusagi/settings.json": settings });
  const input = "/model haiku\n/permissions ask\ngo\n/mcp\n";
  const { stdout } = await runCli("indusagi", ["-i"], { home, input, env: { ...server.env, FAKE_TOKEN: token } });
  expect([stdout, server.requests[0].model]).toEqual([
    expect.stringContaining("notes"),
    expect.stringContaining("haiku"),
  ]);
  expect(readFileSync(join(home, ".indusagi/settings.json"), "utf8")).toBe(settings);
  expect(Object.values(contentsOf(home)).filter((content) => content.includes(token))).toEqual([]);
});

it("Azure is not picked unasked, though only its variables are set", async () => {
  const server = await modelServer([{ text: "sent" }]);
  const env = { AZURE_OPENAI_API_KEY: "dummy-azure-key", AZURE_OPENAI_ENDPOINT: server.url };
  expect((await runCli("indusagi", ["-p", "go"], { env })).stderr).toContain("no model provider is set up");
  expect(server.requests).toEqual([]);
});
