// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings name variables this way
import { describe, expect, it } from "vitest";
import { serversFromFlags } from "../../../src/adapters/mcp/server-flag.js";
import { expandVariables } from "../../../src/adapters/mcp/variables.js";

describe("--mcp", () => {
  it.each([
    ["npx -y @modelcontextprotocol/server-filesystem@latest /data", "filesystem"],
    ["npx @playwright/mcp@latest", "playwright"],
    ["uvx mcp-server-git", "git"],
    ["/usr/bin/node ./weather/dist/index.js", "weather"],
    ["python3 server.py", "mcp"],
    ["https://mcp.example.com/sse", "example"],
    ["http://127.0.0.1:3000/mcp", "mcp"],
  ])("names %s", (value, id) => {
    expect(serversFromFlags([value], []).value[0].id).toBe(id);
  });

  it("splits as a shell would, and runs nothing", () => {
    expect(serversFromFlags([`MODE='a b' notes "my files" a\\ b '' '$(date)'`], []).value).toEqual([
      { id: "notes", command: "notes", args: ["my files", "a b", "", "$(date)"], env: { MODE: "a b" } },
    ]);
  });

  it("never repeats an id", () => {
    expect(serversFromFlags(["notes", "notes"], ["notes"]).value.map(({ id }) => id)).toEqual(["notes-2", "notes-3"]);
  });

  it.each(["", "A=1", "notes 'open", "ws://example.com", "http://"])("refuses %j", (value) => {
    expect(serversFromFlags([value], []).error).toContain("--mcp");
  });
});

describe("variables", () => {
  it("fills in values and defaults once, and finds the secrets among them", () => {
    const env = { HOME: "/home/someone", DB: "postgres://me:pw@db/x", GH_TOKEN: "t$&${HOME}" };
    const given = { DATA: "${HOME}/d", KEY_FILE: "${HOME}/key", URL: "${DB}", GH: "${GH_TOKEN}", N: "${N:-3}" };
    const { server, secrets } = expandVariables({ id: "a", command: "a", env: given }, env).value;
    expect(Object.values(server.env)).toEqual(["/home/someone/d", "/home/someone/key", env.DB, env.GH_TOKEN, "3"]);
    expect(new Set(secrets)).toEqual(new Set([env.DB, "pw", env.GH_TOKEN]));
  });

  it("names a variable that isn't set, in place of sending an empty key", () => {
    const server = { id: "a", url: "http://127.0.0.1/", headers: { Authorization: "Bearer ${A_TOKEN}" } };
    expect(expandVariables(server, {}).error).toContain("A_TOKEN");
  });
});
