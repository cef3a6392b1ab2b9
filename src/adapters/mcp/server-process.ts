import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { formatBytes } from "../../domain/text/amounts.js";
import { tail } from "../../domain/text/clip.js";
import { within } from "../base/process/deadline.js";
import type { ProcessExit, SupervisedProcess } from "../base/process/supervisor.js";

const MAX_MESSAGE_LENGTH = 32 * 2 ** 20;
const LOG_LENGTH = 16 * 1024;
/** The grace period for a server to exit by itself, and for its last output to arrive. */
const GRACE_MS = 200;

/** Speaks to a server on its standard streams. The SDKs' own transports would leave a wrapper's children running. */
export class ServerProcess {
  /** Why the server exited, unless we closed it. */
  failure: string | undefined;
  /** The end of its stderr, and of whatever on its stdout wasn't a message. */
  log = "";

  #transport: Transport | undefined;
  #partialLine = "";
  #closing: Promise<void> | undefined;

  constructor(private readonly server: SupervisedProcess) {
    const { child, exit } = server;
    child.stdout?.setEncoding("utf8").on("data", (text: string) => this.#read(text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => this.#record(text));
    const drained = new Promise((resolve) => child.once("close", resolve));
    void exit.then(async (ending) => {
      await within(GRACE_MS, drained);
      this.#fail(describeExit(ending));
    });
  }

  /** A transport for one client at a time. Closing it leaves the process running for the next client. */
  newTransport(): Transport {
    const transport: Transport = {
      start: async () => {
        if (this.#closing) throw new Error("the connection closed");
        this.#transport = transport;
      },
      send: async (message) => void this.server.child.stdin?.write(serializeMessage(message)),
      close: async () => {
        if (this.#transport !== transport) return;
        this.#transport = undefined;
        transport.onclose?.();
      },
    };
    return transport;
  }

  close(): Promise<void> {
    this.#closing ??= this.#stop();
    void this.#transport?.close();
    return this.#closing;
  }

  async #stop(): Promise<void> {
    const { child, exit } = this.server;
    child.stdin?.end();
    await within(GRACE_MS, exit);
    await this.server.stop();
    for (const stream of child.stdio) stream?.destroy();
  }

  #fail(reason: string): void {
    if (!this.#closing) this.failure = reason;
    void this.close();
  }

  #read(text: string): void {
    if (this.#closing) return;
    const lines = text.split("\n");
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() ?? "";
    for (const line of lines) this.#deliver(line);
    if (this.#partialLine.length > MAX_MESSAGE_LENGTH) {
      this.#fail(`it sent a message of over ${formatBytes(MAX_MESSAGE_LENGTH)}`);
    }
  }

  #deliver(line: string): void {
    try {
      this.#transport?.onmessage?.(deserializeMessage(line.trim()));
    } catch {
      this.#record(`${line}\n`);
    }
  }

  #record(text: string): void {
    this.log = tail(this.log + text, LOG_LENGTH);
  }
}

function describeExit(ending: ProcessExit): string {
  if ("code" in ending) return `it exited with code ${ending.code}`;
  return `its command could not be started (${ending.error.message}); check that it is installed and on PATH`;
}
