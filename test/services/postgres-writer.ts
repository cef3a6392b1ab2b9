// A process that holds conversations in Postgres. It answers each message with the outcome of that command.
import { postgresStore } from "../../src/adapters/stores/conversations/postgres/postgres-store.js";

const [url, options] = process.argv.slice(2);
const store = postgresStore(url, JSON.parse(options));
const logs = new Map();

async function perform({ command, id, record }) {
  if (command === "append") return logs.get(id).append(record);
  const opened = await store[command](id);
  if (!opened.ok) return opened;
  logs.set(id, opened.value.log);
  return { ok: true };
}

process.on("message", async (message) => process.send(await perform(message)));
process.send("ready");
