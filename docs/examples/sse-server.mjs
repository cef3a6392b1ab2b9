// Stored conversations for several tenants, as server-sent events. Any number of these can share one database.
// Install: npm install pg zod
// Run: ANTHROPIC_API_KEY=... DATABASE_URL=postgres://... TENANTS=acme:<a long secret> PORT=8080 node sse-server.mjs <a folder>
// Ask: curl -N -H "Authorization: Bearer <secret>" -d '{"prompt":"Hello"}' http://127.0.0.1:8080/conversations/first
import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createChatService, defineTool, postgresStore } from "indusagi-agent";
import { z } from "zod";

const { DATABASE_URL, TENANTS, PORT = "0" } = process.env;
if (!DATABASE_URL || !TENANTS) throw new Error("Set DATABASE_URL, and TENANTS to a list of name:secret pairs.");

const MAX_BODY_BYTES = 100_000;
/** A prompt, an answer to an approval, or nothing, which carries on with an interrupted turn. */
const Body = z.union([
  z.object({ prompt: z.string() }).transform(({ prompt }) => prompt),
  z.object({ approval: z.string(), allow: z.boolean() }),
  z.strictObject({}).transform(() => undefined),
]);

function chatsOf(tenant, databaseUrl) {
  const folder = resolve(process.argv[2], tenant);
  mkdirSync(folder, { recursive: true });
  const refund = defineTool({
    name: "refund",
    description: "Refunds an order.",
    effect: "change",
    destructive: true,
    inputSchema: z.object({ order: z.int(), percent: z.int().min(1).max(100).default(100) }),
    run: ({ order, percent }) => ({ tenant, order, percent, refunded: true }),
  });
  const store = postgresStore(databaseUrl, { namespace: tenant });
  // A request reserves its worst case, so a lower maxTokens lets more of them run at once under maxCost.
  return createChatService({ store, folder, collection: "coding", tools: [refund], maxCost: 20, maxTokens: 8000 });
}

// Looking a secret up by its hash tells an attacker nothing through timing.
const digest = (header = "") => createHash("sha256").update(header).digest("hex");
const pairs = TENANTS.split(",").map((pair) => pair.split(/:(.+)/));
if (pairs.some(([, secret]) => !secret)) throw new Error("Give each tenant a secret, as in acme:<a long secret>.");
const tenants = new Map(pairs.map(([name, secret]) => [digest(`Bearer ${secret}`), chatsOf(name, DATABASE_URL)]));

async function replyTo(request) {
  const refuse = (status, message) => ({ error: { status, message } });
  const chats = tenants.get(digest(request.headers.authorization));
  const [, id] = /^\/conversations\/([^/?]+)$/.exec(request.url) ?? [];
  if (!chats) return refuse(401, "Send the bearer token.");
  if (!id) return refuse(404, "Use /conversations/<id>.");
  if (request.method !== "POST") return chats.follow(id, request.headers["last-event-id"]);
  if (!(request.headers["content-length"] <= MAX_BODY_BYTES)) return refuse(413, "Send a shorter body.");
  const body = Body.safeParse(await json(request).catch(() => null));
  return body.success ? chats.send(id, body.data) : refuse(400, "Send { prompt }, { approval, allow } or {}.");
}

const server = createServer(async (request, response) => {
  const reply = await replyTo(request);
  if ("error" in reply) return void response.writeHead(reply.error.status).end(`${reply.error.message}\n`);
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store" });
  // A client that leaves ends only its stream. The run goes on, and the client can catch up.
  await pipeline(reply.value, response).catch(() => {});
});
server.listen(Number(PORT), "127.0.0.1", () => console.log(JSON.stringify(server.address())));
