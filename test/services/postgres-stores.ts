// What the tests of the Postgres store share. Whatever is made here ends with the test.
import { fork } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import pg from "pg";
import { onTestFinished } from "vitest";
import { postgresStore } from "../../src/adapters/stores/conversations/postgres/postgres-store.js";
import { succeeded } from "../../src/app/contracts/contract-case.js";
import { appendAll, began, said } from "../../src/app/contracts/sample-conversation.js";

export function storeOn(poolOrUrl, options = {}) {
  const store = postgresStore(poolOrUrl, options);
  onTestFinished(() => store.close());
  return store;
}

export function poolOn(connectionString, options = {}) {
  const pool = new pg.Pool({ connectionString, ...options });
  onTestFinished(() => pool.end());
  return pool;
}

/** The open log of a new conversation that holds the texts. */
export async function started(store, id, ...texts) {
  const { log } = succeeded(await store.create(id));
  await appendAll(log, [began(id), ...texts.map(said)]);
  return log;
}

export async function textsIn(store, id) {
  return succeeded(await store.read(id)).state.messages.map(({ blocks }) => blocks[0].text);
}

export async function writerProcess(url, options = {}) {
  const program = join(import.meta.dirname, "postgres-writer.ts");
  const child = fork(program, [url, JSON.stringify(options)], { execArgv: ["--import", "tsx"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child, "message");
  return {
    signal: (name) => child.kill(name),
    async ask(command, id, record = undefined) {
      child.send({ command, id, record });
      return (await once(child, "message"))[0];
    },
  };
}

/** A way to the server that can fail as a network does. */
export async function unreliableLink(serverUrl) {
  const url = new URL(serverUrl);
  const serverPort = Number(url.port);
  const sockets = new Set();
  const silent = new Set();
  let down = false;
  let fatalWords;

  const relay = createServer((client) => {
    if (down) return client.destroy();
    const server = connect(serverPort, "127.0.0.1");
    let doomed = false;
    client.on("data", (bytes) => {
      if (fatalWords && bytes.includes(fatalWords)) [doomed, fatalWords] = [true, undefined];
      if (!silent.has(client)) server.write(bytes);
    });
    server.on("data", (bytes) => (doomed ? client.destroy() : client.write(bytes)));
    client.on("error", () => {}).on("close", () => server.destroy());
    server.on("error", () => {}).on("close", () => client.destroy());
    sockets.add(client);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  url.port = `${relay.address().port}`;

  function cut() {
    down = true;
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    cut();
    relay.close();
  });
  return {
    url: url.href,
    cut,
    mend() {
      down = false;
    },
    /** The connections that are open stay open, and carry nothing more. */
    silence() {
      for (const socket of sockets) silent.add(socket);
    },
    /** The next statement that holds the words reaches the server, and its connection breaks before the answer. */
    loseAnswerTo(words) {
      fatalWords = words;
    },
  };
}
