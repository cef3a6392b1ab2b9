import { expect, it } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { withWebResponses } from "../../../src/adapters/base/http/web-fetch.js";
import { siteWith, startSite } from "../web/site.js";

const fetch = withWebResponses(createFetch({}));
const endless = () => startSite((_request, response) => response.write("first"));

it("gives a real Response for form fields and Headers", async () => {
  const site = await siteWith('{"a":"Ω"}', { "x-id": "7" }, 400);
  const { signal } = new AbortController();
  const body = new URLSearchParams({ b: "c d" });
  const response = await fetch(new URL(site.url), {
    method: "POST",
    headers: new Headers({ "x-in": "1" }),
    body,
    signal,
  });
  expect(response).toBeInstanceOf(Response);
  expect([response.status, response.url, response.headers.get("x-id")]).toEqual([400, `${site.url}/`, "7"]);
  expect(await response.json()).toEqual({ a: "Ω" });
  expect(site.requests).toMatchObject([{ body: "b=c+d", headers: { "x-in": "1" } }]);
});

it("takes a status that has no body", async () => {
  expect((await fetch((await siteWith("", {}, 204)).url)).body).toBeNull();
});

it("streams, and hangs up when the reader cancels", async () => {
  const site = await endless();
  const reader = (await fetch(site.url)).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe("first");
  await reader.cancel();
  await site.requests[0].closed;
});

it("fails a body that is aborted or cut off", async () => {
  const run = new AbortController();
  const response = await fetch((await endless()).url, { signal: run.signal });
  run.abort();
  await expect(response.text()).rejects.toMatchObject({ name: "AbortError" });

  const cut = await startSite((_request, reply) => reply.write("half", () => reply.destroy()));
  await expect(fetch(cut.url).then((reply) => reply.text())).rejects.toThrow();
});

it("sends nothing once its signal has fired", async () => {
  const site = await siteWith("");
  await expect(fetch(site.url, { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
  expect(site.requests).toEqual([]);
});
