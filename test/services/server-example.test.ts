import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { call, ROOT, startNode } from "../library/programs.js";
import { ChatClient } from "../support/chat-client.js";
import { modelServer } from "../support/cli.js";
import { startPostgres } from "../support/postgres.js";
import { scratchFolder } from "../support/scratch.js";

const TENANTS = ["acme", "globex"];
const MARKS = /mark-\w+-\d+/g;

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
}, 120_000);
afterAll(() => postgres?.close());

async function startServer(folder, env) {
  const tenants = TENANTS.map((name) => `${name}:secret-of-${name}`).join();
  const node = startNode([join(ROOT, "docs/examples/sse-server.mjs"), folder], { env: { ...env, TENANTS: tenants } });
  await vi.waitFor(() => expect(node.seen.stdout).toContain("\n"), 30_000);
  const { address, port } = JSON.parse(node.seen.stdout);
  const request = (tenant, id, { body, lastId }: { body?: unknown; lastId?: string } = {}) =>
    fetch(`http://127.0.0.1:${port}/conversations/${id}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer secret-of-${tenant}`, ...(lastId && { "last-event-id": lastId }) },
      body: JSON.stringify(body),
    });
  return { ...node, address, request };
}

/** Sends a prompt, allows what is asked, and after any break catches up through the next server. */
async function converse(servers, tenant, id, prompt) {
  const client = new ChatClient();
  let body: object | undefined = { prompt };
  for (let turn = 0; client.end?.kind !== "done"; turn++) {
    const alive = servers.filter(({ child }) => !child.killed);
    const server = alive[turn % alive.length];
    const response = await server.request(tenant, id, { body, lastId: client.lastId }).catch(() => undefined);
    if (response?.ok) await client.read(response.body).catch(() => {});
    else await sleep(100);
    const { kind, id: approval } = response?.ok ? (client.end ?? {}) : {};
    expect(kind).not.toBe("failed");
    body = { approval_requested: { approval, allow: true }, interrupted: {} }[kind];
    if (response?.status === 404) body = { prompt };
  }
  return client.shown;
}

test("200 conversations of two tenants survive the kill of one of two processes, and never mix", async () => {
  const folder = scratchFolder({ "acme/own.txt": "file of acme", "globex/own.txt": "file of globex" });
  let letGo: (value?) => void;
  const killed = new Promise((resolve) => (letGo = resolve));
  const model = await modelServer(async ({ step, userText }) => {
    const [mark] = userText.match(MARKS);
    if (step === 0) return call("read_file", { path: "own.txt" });
    await killed;
    return step === 1
      ? call("refund", { order: Number(mark.split("-")[2]) })
      : { text: `Refunded ${mark}.`, deltas: 3 };
  });
  const env = { ...model.env, DATABASE_URL: await postgres.newDatabase() };
  const servers = await Promise.all([startServer(folder, env), startServer(folder, env)]);

  // Both tenants use the same ids.
  const chats = TENANTS.flatMap((tenant) =>
    Array.from({ length: 100 }, (_, n) => ({ tenant, n, mark: `mark-${tenant}-${n}` })),
  );
  const conversing = Promise.all(
    chats.map(({ tenant, n, mark }) => converse(n % 2 ? servers : servers.toReversed(), tenant, `chat-${n}`, mark)),
  );
  await vi.waitFor(() => expect(model.requests.filter(({ step }) => step === 1)).toHaveLength(200), 120_000);
  servers[0].child.kill("SIGKILL");
  await servers[0].ended;
  letGo();

  const expected = chats.map(({ mark }) => [`> ${mark}`, "[read_file]", "[refund]", `Refunded ${mark}.`]);
  expect(await conversing).toEqual(expected);
  const stored = chats.map(async ({ tenant, n }) =>
    new ChatClient().read((await servers[1].request(tenant, `chat-${n}`)).body),
  );
  expect((await Promise.all(stored)).map(({ shown }) => shown)).toEqual(expected);
  for (const { body, results } of model.requests) {
    const [mark, ...others] = new Set(JSON.stringify(body).match(MARKS));
    const [, tenant, order] = mark.split("-");
    expect(others).toEqual([]);
    expect(JSON.stringify(body)).not.toContain(TENANTS.find((other) => other !== tenant));
    const refund = JSON.stringify({ tenant, order: Number(order), percent: 100, refunded: true });
    expect(results).toEqual([expect.stringContaining(`file of ${tenant}`), refund].slice(0, results.length));
  }
  expect(servers[1].seen.stderr).toBe("");
}, 180_000);

test("a tenant's command sees neither its neighbour nor the server's secrets", async () => {
  const folder = scratchFolder({ "acme/own.txt": "file of acme", "globex/own.txt": "file of globex" });
  const model = await modelServer([
    call("run_command", { command: "cat own.txt ../globex/own.txt; env" }),
    { text: "Done." },
  ]);
  const server = await startServer(folder, { ...model.env, DATABASE_URL: await postgres.newDatabase() });
  await converse([server], "acme", "a", "look");
  const [output] = model.requests[1].results;
  expect(output).toContain("file of acme");
  expect(output).not.toMatch(/file of globex|DATABASE_URL|TENANTS/);
});

test("it listens on loopback, lets no bad request reach the model, and outlives its database", async () => {
  const model = await modelServer(() => ({ text: "Hi." }));
  const server = await startServer(scratchFolder(), { ...model.env, DATABASE_URL: await postgres.newDatabase() });
  const statusOf = async (...args) => (await server.request(...args)).status;
  expect(server.address).toBe("127.0.0.1");
  expect(await statusOf("nobody", "a", { body: { prompt: "hi" } })).toBe(401);
  expect(await statusOf("acme", "..%2Fa", { body: { prompt: "hi" } })).toBe(400);
  expect(await statusOf("acme", "a", { body: { promt: "hi" } })).toBe(400);
  expect(await statusOf("acme", "a")).toBe(404);
  await postgres.stop();
  expect(await statusOf("acme", "a", { body: { prompt: "hi" } }).finally(postgres.start)).toBe(503);
  expect(model.requests).toEqual([]);
  expect(await converse([server], "acme", "a", "hi")).toEqual(["> hi", "Hi."]);
});
