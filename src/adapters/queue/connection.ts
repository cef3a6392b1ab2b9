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
  "--queue needs two more packages. Install them beside indusagi-agent: npm install -g bullmq ioredis (without -g in a project)";

/** Reaches Redis once, or says why not. From then on it reconnects by itself, and commands wait meanwhile. */
export async function connect(url: string): Promise<Result<Connection>> {
  const address = parseAddress(url);
  if (!address.ok) return address;
  const packages = await Promise.all([import("bullmq"), import("ioredis")]).catch(messageOf);
  if (typeof packages === "string") return fail(`${NOT_INSTALLED}. ${packages.split("\n")[0]}`);

  const [bullmq, ioredis] = packages;
  const options = optionsFor(address.value);
  const open = () => new ioredis.Redis(options).on("error", () => {});
  const clients = { commands: open(), bulk: open(), subscriber: open() };
  const connection = new Connection(address.value, bullmq, options, clients);
  const ready = Promise.all(Object.values(clients).map(whenReady)).then(() => ok(), fail);
  const outcome = (await unlessAborted(ready, AbortSignal.timeout(CONNECT_MS))) ?? fail("it doesn't answer");
  if (outcome.ok) return ok(connection);
  connection.close();
  const remedy = "Check that Redis runs there, and the URL's scheme and password.";
  return fail(
    `can't use the queue at ${address.value.label}: ${messageOf(outcome.error).replace(/\.$/, "")}. ${remedy}`,
  );
}

function optionsFor({ host, port, db, username, password, secure }: Address) {
  const tls = secure ? { servername: isIP(host) ? undefined : host } : undefined;
  const patient = { maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS, keepAlive: 10_000 };
  return { host, port, db, username, password, tls, ...patient } satisfies RedisOptions;
}

function whenReady(client: Redis): Promise<unknown> {
  return new Promise((resolve, reject) => client.once("ready", resolve).once("error", reject));
}

export class Connection {
  readonly label: string;
  readonly commands: Redis;
  /** Carries bundles, so that a large one holds up nothing else. */
  readonly bulk: Redis;
  readonly #subscriber: Redis;
  readonly #db: number;
  readonly #listeners = new Map<string, (text: string) => void>();

  constructor(
    address: Address,
    readonly bullmq: typeof BullMq,
    /** For the connections that BullMQ opens itself. */
    readonly options: ReturnType<typeof optionsFor>,
    clients: Record<"commands" | "bulk" | "subscriber", Redis>,
  ) {
    this.label = address.label;
    this.#db = address.db;
    this.commands = clients.commands;
    this.bulk = clients.bulk;
    this.#subscriber = clients.subscriber.on("message", (channel, text) => this.#listeners.get(channel)?.(text));
  }

  /** Returns a function that stops listening. */
  async listen(name: string, hear: (text: string) => void): Promise<() => void> {
    const channel = this.#channel(name);
    this.#listeners.set(channel, hear);
    await this.#subscriber.subscribe(channel);
    return () => {
      if (this.#listeners.get(channel) !== hear) return;
      this.#listeners.delete(channel);
      this.#subscriber.unsubscribe(channel).catch(() => {});
    };
  }

  /** Arrives in order, or not at all. */
  send(name: string, message: unknown): void {
    if (this.commands.status !== "ready") return;
    this.commands.publish(this.#channel(name), JSON.stringify(message)).catch(() => {});
  }

  close(): void {
    for (const client of [this.commands, this.bulk, this.#subscriber]) client.disconnect();
  }

  /** Redis shares its channels among all databases. */
  #channel(name: string): string {
    return `${name}@${this.#db}`;
  }
}
