import { describe, expect, test } from "vitest";
import { providerTable } from "../../src/adapters/models/providers.js";
import { RequestWriter } from "../../src/domain/conversation/request-writer.js";
import { answered, ask, connect, model, user } from "../adapters/models/harness.js";
import { CASES, envOf } from "./providers-cases.js";

const IMAGE = { kind: "image", mediaType: "image/png", data: "iVBORw0KGgo=" };
const TWO_CALLS = [
  { name: "read_file", input: { path: "naïve 😀.txt" } },
  { name: "read_file", input: {} },
];
const CREDENTIAL_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

test("every built-in provider has a case", () => {
  const covered = CASES.map(({ name }) => name.split("/")[0]);
  expect(providerTable().filter(({ id }) => !covered.includes(id))).toEqual([]);
});

describe.each(CASES.map((row) => [row.name, row]))("%s", (name, row) => {
  const open = (script) => model(name, script, { env: envOf(row), providers: row.providers });

  test("streams text, from its own URL and with its own credential alone", async () => {
    const { ask, server, urls } = await open([{ text: "Grüße 😀 to you", deltas: 5 }]);
    const reply = await ask();
    expect(reply).toMatchObject({
      text: "Grüße 😀 to you",
      value: { blocks: [{ text: "Grüße 😀 to you" }], stop: "end" },
    });
    expect(urls.at(-1)).toBe(row.url);
    const [request] = server.requests;
    const credentials = Object.entries(request.headers).filter(([header]) => CREDENTIAL_HEADERS.includes(header));
    expect(Object.fromEntries(credentials)).toEqual(row.auth);
    expect(request).toMatchObject({ headers: row.headers ?? {}, body: row.body });
    expect(request).toMatchObject({ system: "Be brief.", tools: ["read_file"], userText: "Hi" });
  });

  test("replays parallel calls and their thinking, after a save and a load", async () => {
    const { ask, server } = await open([
      { thinking: "Two files.", text: "Reading.", calls: TWO_CALLS },
      { text: "Ok" },
    ]);
    const first = await ask();
    expect(first.thinking).toBe("Two files.");
    expect(first.value.blocks.filter(({ kind }) => kind === "tool_call")).toMatchObject(TWO_CALLS);

    const messages = JSON.parse(JSON.stringify([user("Hi"), ...answered(first.value), user("And hurry")]));
    expect(await ask({ messages })).toMatchObject({ ok: true });
    expect(server.requests[1].messages).toMatchObject([
      { role: "user" },
      { thinking: ["Two files."], text: "Reading.", calls: TWO_CALLS },
      { results: [{ output: "result 0" }, { output: "result 1" }] },
      ...(row.alternates ? [{ role: "assistant" }] : []),
      { text: "And hurry" },
    ]);
  });

  test("sends the user's images and a tool's", async () => {
    const { ask, server } = await open([{ calls: TWO_CALLS }, { text: "Seen" }]);
    const messages = [user("Look", IMAGE), ...answered((await ask()).value, { images: [IMAGE] })];
    expect(await ask({ messages })).toMatchObject({ ok: true });
    expect(server.requests[1].messages.reduce((sum, { images }) => sum + images, 0)).toBe(3);
  });

  test("counts no cached or reasoning token twice", async () => {
    const usage = { inputTokens: 100, outputTokens: 51, cacheReadTokens: 9000 };
    const { ask } = await open([{ text: "Ok", usage }]);
    expect((await ask()).value.usage).toEqual(usage);
  });

  test("a call that the output limit cut can't run", async () => {
    const { ask } = await open([{ text: "Writing", calls: TWO_CALLS.slice(0, 1), cutOff: true }]);
    const { stop, blocks } = (await ask()).value;
    expect(stop).toBe("length");
    expect(blocks.filter((block) => block.kind === "tool_call" && block.malformed !== "cut_off")).toEqual([]);
  });

  test("tells failures apart, and makes one attempt at each", async () => {
    const faults = [
      [{ overflow: true }, { kind: "overflow" }],
      [
        { status: 429, headers: { "retry-after": "7" } },
        { kind: "transient", retryAfterMs: 7000 },
      ],
      [{ status: 503 }, { kind: "transient" }],
      [
        { status: 401, message: "Bad key." },
        { kind: "fatal", message: expect.stringMatching(/Bad key\. (Set|Run) /) },
      ],
      [{ status: 413 }, { kind: "too_large" }],
      [{ text: "Half a", drop: true }, { kind: "transient" }],
      [{ text: "Half a", truncate: true }, { kind: "transient" }],
      [
        { text: "Half a", streamError: "Overloaded" },
        { kind: "transient", message: expect.stringContaining("Overloaded") },
      ],
    ];
    const { ask, server } = await open(faults.map(([fault]) => fault));
    for (const [fault, failure] of faults) expect((await ask()).error, JSON.stringify(fault)).toMatchObject(failure);
    expect(server.requests).toHaveLength(faults.length);
  });

  test("an abort hangs up, before the reply and during it", async () => {
    const early = new AbortController();
    const late = new AbortController();
    const { ask, server } = await open(({ userText }) => {
      if (userText === "Hi") return { text: "Half a", stall: true };
      early.abort();
      return new Promise(() => {});
    });
    expect((await ask({ messages: [user("Wait")], signal: early.signal })).error.kind).toBe("aborted");
    const onDelta = ({ kind }) => void (kind === "text" && setImmediate(() => late.abort()));
    expect(await ask({ signal: late.signal, onDelta })).toMatchObject({ text: "Half a", error: { kind: "aborted" } });
    expect((await ask({ signal: late.signal })).error.kind).toBe("aborted");
    expect(await Promise.all(server.requests.map(({ closed }) => closed))).toHaveLength(2);
  });
});

test("one conversation passes from every route to every other", async () => {
  const step = { thinking: "Hm.", text: "Reading.", calls: TWO_CALLS };
  const gateways = [];
  for (const row of CASES) {
    const { directory } = await connect(() => step, { env: envOf(row), providers: row.providers });
    gateways.push(directory.open(directory.find(row.name).value));
  }
  async function extend(history, gateway) {
    const reply = await ask(gateway, { messages: new RequestWriter().toModelMessages(history, gateway) });
    expect(reply.error, gateway.origin).toBeUndefined();
    const [assistant, results] = answered(reply.value);
    return [...history, { ...assistant, origin: gateway.origin }, results];
  }
  for (const from of gateways) {
    const history = await extend([user("Hi")], from);
    for (const to of gateways) await extend(history, to);
  }
});
