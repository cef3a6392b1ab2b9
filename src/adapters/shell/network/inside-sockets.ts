import { Server, Socket } from "node:net";
import { SerialQueue } from "../../../domain/serial-queue.js";
import type { CommandServer } from "../sandbox/command-server.js";
import type { Endpoint } from "./listening-ports.js";

const IDLE_MS = 5000;

/**
 * Runs inside the sandbox. It opens the socket that a message asks for, and passes it out. Its title keeps it from
 * being ended by `pkill node`. A connection is paused, so that nothing is read from it here.
 */
const HELPER = `
process.title = "indusagi-net";
const net = require("node:net");
process.on("message", ({ action, host, port }) => {
  if (action === "exit") process.exit();
  const handle = action === "listen" ? net.createServer().listen(port, host) : net.connect(port, host).pause();
  handle.on("error", () => process.send({}));
  handle.on("listening", () => process.send({}, handle, () => handle.close()));
  handle.on("connect", () => process.send({}, handle));
});
`;

/**
 * Opens sockets in a sandbox's own network, for this process to use. Only a process inside can, so a small one is
 * started when it is needed, and ends when it has been idle.
 */
export class InsideSockets {
  readonly #queue = new SerialQueue();
  #helper: Promise<unknown> | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly server: CommandServer) {}

  async listen(endpoint: Endpoint): Promise<Server | undefined> {
    const handle = await this.#open("listen", endpoint);
    return handle instanceof Server ? handle : undefined;
  }

  async connect(endpoint: Endpoint): Promise<Socket | undefined> {
    const handle = await this.#open("connect", endpoint);
    return handle instanceof Socket ? handle : undefined;
  }

  #open(action: "listen" | "connect", endpoint: Endpoint): Promise<unknown> {
    const { server } = this;
    const opened = this.#queue.run(async () => {
      if (!server.isUp) return undefined;
      clearTimeout(this.#idleTimer);
      this.#helper ??= server.runHelper([process.execPath, "-e", HELPER]).then(() => (this.#helper = undefined));
      const answered = new Promise((resolve) => server.channel.once("message", (_message, handle) => resolve(handle)));
      server.channel.send({ action, ...endpoint }, () => {});
      const handle = await Promise.race([answered, this.#helper]);
      server.channel.removeAllListeners("message");
      this.#idleTimer = setTimeout(() => this.#endHelper(), IDLE_MS).unref();
      return handle;
    });
    return server.keepAliveUntil(opened);
  }

  #endHelper(): void {
    void this.#queue.run(async () => {
      if (this.#helper) this.server.channel.send({ action: "exit" }, () => {});
      await this.#helper;
    });
  }
}
