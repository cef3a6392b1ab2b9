import { expect, it } from "vitest";
import { siteWith } from "../adapters/web/site.js";
import { modelServer, runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

/** What the model is told after making one call. */
async function resultOf(name, input, { args = [], settings = {}, env = {} } = {}) {
  const model = await modelServer([{ calls: [{ name, input }] }, { text: "done" }]);
  const profile = scratchFolder({ "settings.json": JSON.stringify(settings) });
  const options = { env: { ...model.env, ...env, INDUSAGI_HOME: profile } };
  expect(await runCli("indusagi", [...args, "-p", "go"], options)).toMatchObject({ code: 0, stdout: "done\n" });
  return model.requests[1].messages.at(-1).results[0];
}

const FULL = ["--permissions", "full"];

it("returns a page as Markdown", async () => {
  const site = await siteWith('<h1>Ω</h1><script>x()</script><p>See <a href="/b">b</a>');
  const { output } = await resultOf("web_fetch", { url: `${site.url}/` }, { args: FULL });
  expect(output).toBe(`# Ω\n\nSee [b](${site.url}/b)`);
});

it("doesn't connect to a private address with nobody to ask", async () => {
  const site = await siteWith("private");
  const result = await resultOf("web_fetch", { url: site.url });
  expect(result).toMatchObject({ isError: true, output: expect.stringContaining("private address") });
  expect(site.requests).toEqual([]);
});

it("searches the configured backend with its key", async () => {
  const results = [{ title: "A", url: "https://example.com/a", description: "about a" }];
  const site = await siteWith(JSON.stringify({ web: { results } }), { "content-type": "application/json" });
  const settings = { webSearch: { backend: "brave", url: site.url } };
  const { output } = await resultOf("web_search", { query: "a" }, { settings, env: { BRAVE_API_KEY: "dummy" } });
  expect(output).toContain("https://example.com/a");
  expect(site.requests[0].headers["x-subscription-token"]).toBe("dummy");
});

it("reports a captcha as an error", async () => {
  const settings = { webSearch: { url: (await siteWith('<form id="challenge-form"></form>')).url } };
  const result = await resultOf("web_search", { query: "a" }, { settings });
  expect(result).toMatchObject({ isError: true, output: expect.stringContaining("captcha") });
});

it.each(["web_search", "web_fetch"])("turns %s off when sandbox.network is false", async (name) => {
  const site = await siteWith("reached");
  const settings = { sandbox: { network: false }, webSearch: { url: site.url } };
  const input = name === "web_search" ? { query: "a" } : { url: site.url };
  expect((await resultOf(name, input, { args: FULL, settings })).isError).toBe(true);
  expect(site.requests).toEqual([]);
});
