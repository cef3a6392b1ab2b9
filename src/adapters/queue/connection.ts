import { once } from "node:events";
import { isIP } from "node:net";
import type * as BullMq from "bullmq";
import type { Redis, RedisOptions } from "ioredis";
import { unlessAborted } from "../../domain/abort.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import { type Address, parseAddress } from "./address.js";

const CONNECT_MS = 8000;
const RECONNECT_MS = 500;
const NOT_INSTALLED =
  "A queue needs two more packages. Install them beside indusagi-agent: npm install -g bullmq ioredis (without -g in a project)";

const notInstalled = (cause: string) => fail(`${NOT_INSTALLED}. ${cause.split("\n")[0]}`);

/** Connects to Redis, or says why not. From then on it reconnects by itself, and commands wait meanwhile. */
export async function connect(url: string): Promise<Result<Connection>> {
  const address = parseAddress(url);
  if (!address.ok) return address;
  // A bundler lets a package be missing only if its import has a `catch` of its own.
  const [bullmq, ioredis] = await Promise.all([import("bullmq").catch(messageOf), import("ioredis").catch(messageOf)]);
  if (typeof bullmq === "string") return notInstalled(bullmq);
  if (typeof ioredis === "string") return notInstalled(ioredis);

  const connection = new Connection(address.value.label, optionsFor(address.value), bullmq, ioredis.Redis);
  const ready = connection.ready().then(() => ok(), fail);
  const outcome = (await unlessAborted(ready, AbortSignal.timeout(CONNECT_MS))) ?? fail("it doesn't answer");
  if (outcome.ok) return ok(connection);
  connection.close();
  const remedy = "Check that Redis runs there, and the URL's scheme and password.";
  const cause = messageOf(outcome.error).replace(/\.$/, "");
  return fail(`can't use the queue at ${connection.label}: ${cause}. ${remedy}`);
}

function optionsFor({ host, port, db, username, password, secure }: Address) {
  const tls = secure ? { servername: isIP(host) ? undefined : host } : undefined;
  const retries = { maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS, keepAlive: 10_000 };
  return { host, port, db, username, password, tls, ...retries } satisfies RedisOptions;
}

export class Connection {
  readonly commands: Redis;
  /** Carries bundles, so that a large one holds up nothing else. */
  readonly bulk: Redis;
  readonly #subscriber: Redis;
  readonly #listeners = new Map<string, (text: string) => void>();

  constructor(
    readonly label: string,
    /** Also for the connections that BullMQ opens itself. */
    readonly options: ReturnType<typeof optionsFor>,
    readonly bullmq: typeof BullMq,
    Client: typeof Redis,
  ) {
    const open = () => new Client(options).on("error", () => {});
    this.commands = open();
    this.bulk = open();
    this.#subscriber = open().on("message", (channel, text) => this.#listeners.get(channel)?.(text));
  }

  /** Rejects at the first error. */
  ready(): Promise<unknown> {
    return Promise.all([this.commands, this.bulk, this.#subscriber].map((client) => once(client, "ready")));
  }

  /** Returns a function that stops listening. */
  async listen(name: string, listener: (text: string) => void): Promise<() => void> {
    const channel = this.#channel(name);
    this.#listeners.set(channel, listener);
    await this.#subscriber.subscribe(channel);
    return () => {
      if (this.#listeners.get(channel) !== listener) return;
      this.#listeners.delete(channel);
      this.#subscriber.unsubscribe(channel).catch(() => {});
    };
  }

  /** Messages arrive in order, or not at all. */
  send(name: string, message: unknown): void {
    if (this.commands.status !== "ready") return;
    this.commands.publish(this.#channel(name), JSON.stringify(message)).catch(() => {});
  }

  close(): void {
    for (const client of [this.commands, this.bulk, this.#subscriber]) client.disconnect();
  }

  /** Redis shares its channels among all databases. */
  #channel(name: string): string {
    return `${name}@${this.options.db}`;
  }
}
