import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { LOOPBACK_ONLY } from "../adapters/mcp/servers.js";
import { scratchFolder } from "../support/scratch.js";

const SUITE = resolve("node_modules/@modelcontextprotocol/conformance/dist/index.js");
/** The suite splits this at spaces, so it goes through a link and holds no path of the checkout. */
const CLIENT = "checkout/node_modules/.bin/tsx checkout/test/services/mcp-conformance-client.ts";

// The rest need features that we don't offer: elicitation, client id documents and the client credentials grant.
it.each([
  "initialize",
  "tools_call",
  "sse-retry",
  "auth/metadata-default",
  "auth/metadata-var1",
  "auth/metadata-var2",
  "auth/metadata-var3",
  "auth/scope-from-www-authenticate",
  "auth/scope-from-scopes-supported",
  "auth/scope-omitted-when-undefined",
  "auth/scope-step-up",
  "auth/scope-retry-limit",
  "auth/token-endpoint-auth-basic",
  "auth/token-endpoint-auth-post",
  "auth/token-endpoint-auth-none",
  "auth/resource-mismatch",
  "auth/pre-registration",
  "auth/2025-03-26-oauth-metadata-backcompat",
  "auth/2025-03-26-oauth-endpoint-fallback",
])("passes the conformance scenario %s", (scenario) => {
  const cwd = scratchFolder();
  symlinkSync(resolve(), join(cwd, "checkout"));
  const args = ["--require", LOOPBACK_ONLY, SUITE, "client", "--command", CLIENT, "--scenario", scenario];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8", timeout: 120_000 });
  expect(stdout + stderr).toMatch(/Passed: (\d+)\/\1, 0 failed/);
  expect(status, stdout + stderr).toBe(0);
});
