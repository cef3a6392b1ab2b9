import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { createWeb } from "../../../src/adapters/web/web.js";
import { fail, ok } from "../../../src/domain/result.js";
import { siteWith, startSite } from "./site.js";

const never = new AbortController().signal;
const webWith = (options = {}) => createWeb({ fetch: createFetch({}), env: {}, ...options });
const read = (url, options = {}, signal = never) => webWith(options).fetch(url, async () => ok(), signal);

describe("fetch", () => {
  it.each(["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])(
    "asks before it connects to %s",
    async (host) => {
      const site = await siteWith("private");
      const page = await webWith().fetch(site.url.replace("127.0.0.1", host), async () => fail("refused"), never);
      expect(page).toEqual(fail("refused"));
      expect(site.requests).toEqual([]);
    },
  );

  it("asks again when a redirect leaves the permitted server", async () => {
    const other = await siteWith("private");
    const site = await startSite(({ url }, response) => {
      response.writeHead(302, { location: url === "/" ? "/next" : other.url }).end();
    });
    const asked = [];
    const page = await webWith().fetch(site.url, async (url) => (asked.push(url) === 1 ? ok() : fail("no")), never);
    expect(page).toEqual(fail("no"));
    expect(asked).toEqual([`${site.url}/`, `${other.url}/`]);
    expect(other.requests).toEqual([]);
  });

  it("connects by name through the addresses that it judged", async () => {
    const url = (await siteWith("<p>hi")).url.replace("127.0.0.1", "localhost");
    const answers = [];
    const fetch = (target, init) => {
      init.lookup("another.invalid", { all: true }, (_error, found) => answers.push(...found));
      return createFetch({})(target, init);
    };
    expect(await read(url, { fetch })).toEqual(ok({ url: `${url}/`, markdown: "hi" }));
    expect(answers).toContainEqual({ address: "127.0.0.1", family: 4 });
  });

  it("refuses other schemes, also as a redirect, and ends a loop", async () => {
    expect((await read("file:///notes.txt")).error).toContain("http://");
    expect((await read((await siteWith("", { location: "file:///notes.txt" }, 302)).url)).error).toContain("http://");
    expect((await read((await siteWith("", { location: "/" }, 302)).url)).error).toContain("more than 10 times");
  });

  it.each([
    ["the header", "text/html; charset=windows-1252", Buffer.from([0x93, 0x80, 0xe9, 0x94]), "“€é”"],
    ["a meta tag", "text/html", Buffer.from('<meta charset="Shift_JIS">\x93\xfa\x96\x7b', "latin1"), "日本"],
    ["nothing, behind a BOM", "text/html", "\ufeffΩ", "Ω"],
    ["an unknown label", "text/html; charset=none", "Ω", "Ω"],
    ["nothing, in JSON", "application/json", '{"a":"<b>Ω</b>"}', '{"a":"<b>Ω</b>"}'],
    ["nothing, in text that quotes a meta tag", "text/plain", 'é <meta charset="gbk">', 'é <meta charset="gbk">'],
  ])("reads a charset declared by %s", async (_case, type, body, markdown) => {
    expect((await read((await siteWith(body, { "content-type": type })).url)).value.markdown).toBe(markdown);
  });

  it("unpacks a page, but not past the limit", async () => {
    const packed = async (body) => read((await siteWith(gzipSync(body), { "content-encoding": "gzip" })).url);
    expect((await packed("small")).value.markdown).toBe("small");
    expect((await packed("x".repeat(6e6))).error).toContain("larger than 5 MB");
  });

  it("hangs up on a body without end", async () => {
    const site = await startSite((_request, response) => {
      const pour = () => response.write("x".repeat(1e5));
      response.on("drain", pour);
      pour();
    });
    expect((await read(site.url)).error).toContain("larger than 5 MB");
    await site.requests[0].closed;
  });

  it("gives up on a stalled body, at the time limit or when stopped", async () => {
    const stalled = await startSite((_request, response) => response.write("start"));
    expect((await read(stalled.url, { timeoutMs: 100 })).error).toContain("took longer than 0.1 s");
    const run = new AbortController();
    expect((await read((await startSite(() => run.abort())).url, {}, run.signal)).error).toContain("stopped");
  });

  it("never passes off a broken download, an error page or a binary as the page", async () => {
    const cut = await startSite((_request, response) => response.write("half", () => response.destroy()));
    expect((await read(cut.url)).ok).toBe(false);
    expect((await read((await siteWith("<p>Gone", undefined, 404)).url)).error).toMatch(/HTTP 404: Gone$/);
    expect((await read((await siteWith("%PDF", { "content-type": "application/pdf" })).url)).error).toContain(
      "not text",
    );
  });
});

describe("search", () => {
  const HIT = { title: "A & B", url: "https://example.com/a?b=1", snippet: "about it" };
  const env = { BRAVE_API_KEY: "brave-dummy", TAVILY_API_KEY: "tavily-dummy", OWN_KEY: "own-dummy" };

  async function search(settings, body, status = 200) {
    const site = await siteWith(typeof body === "string" ? body : JSON.stringify(body), {}, status);
    const hits = await webWith({ env, search: { ...settings, url: site.url } }).search("c++ & é", 1, never);
    return { hits, request: site.requests[0] };
  }

  it("reads DuckDuckGo's page without its ads or redirects, and sends no key", async () => {
    const result = (kind, href) => `<div class="result web-result ${kind}"><h2><a href="${href}">A &amp; B</a></h2>
      <a class="result__snippet">about\n <b>it</b></a></div>`;
    const link = `//duckduckgo.com/l/?uddg=${encodeURIComponent(HIT.url)}&amp;rut=1`;
    const page = result("result--ad", "https://example.org/") + result("", link) + result("", "https://example.net/");
    const { hits, request } = await search({ apiKeyEnv: "OWN_KEY" }, page);
    expect(hits).toEqual(ok([HIT]));
    expect(new URLSearchParams(request.body).get("q")).toBe("c++ & é");
    expect(JSON.stringify(request)).not.toContain("dummy");
  });

  it("asks Brave", async () => {
    const results = [{ ...HIT, description: "about <strong>it</strong>" }];
    const { hits, request } = await search({ backend: "brave" }, { web: { results } });
    expect(hits).toEqual(ok([HIT]));
    expect(request).toMatchObject({
      url: "/?q=c%2B%2B+%26+%C3%A9&count=1",
      headers: { "x-subscription-token": "brave-dummy" },
    });
  });

  it("asks Tavily, with the key that the settings name", async () => {
    const results = [{ ...HIT, content: HIT.snippet }];
    const { hits, request } = await search({ backend: "tavily", apiKeyEnv: "OWN_KEY" }, { results });
    expect(hits).toEqual(ok([HIT]));
    expect(request.headers.authorization).toBe("Bearer own-dummy");
    expect(JSON.parse(request.body)).toEqual({ query: "c++ & é", max_results: 1 });
  });

  it("asks SearXNG", async () => {
    const { hits, request } = await search({ backend: "searxng" }, { results: [{ ...HIT, content: HIT.snippet }] });
    expect(hits).toEqual(ok([HIT]));
    expect(request.url).toContain("format=json");
  });

  it.each([
    ["duckduckgo", '<div class="no-results">No results.</div>'],
    ["brave", { type: "search" }],
    ["tavily", { results: [] }],
  ])("reports that %s found nothing", async (backend, body) => {
    expect((await search({ backend }, body)).hits).toEqual(ok([]));
  });

  it.each([
    ["duckduckgo", '<form id="challenge-form"></form>', 202, "captcha"],
    ["duckduckgo", "<p>Please wait", 200, "block"],
    ["brave", {}, 429, "HTTP 429"],
    ["tavily", "<p>Sign in to the network", 200, "other than search results"],
    ["searxng", { results: [], unresponsive_engines: [["google", "CAPTCHA"]] }, 200, "CAPTCHA"],
  ])("reports a block by %s as an error", async (backend, body, status, cause) => {
    expect((await search({ backend }, body, status)).hits.error).toContain(cause);
  });

  it("names a missing key or address before it sends anything", async () => {
    const { hits, request } = await search({ backend: "brave", apiKeyEnv: "UNSET_KEY" }, {});
    expect([hits.error, request]).toEqual([expect.stringContaining("UNSET_KEY"), undefined]);
    expect((await webWith({ search: { backend: "searxng" } }).search("a", 1, never)).error).toContain("webSearch.url");
  });
});
