import { once as nextEvent } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { once } from "../../../domain/once.js";
import type { Environment } from "../../../ports/io.js";
import type { CommandOwner } from "../../../ports/shell.js";
import type { CommandServer } from "../sandbox/command-server.js";
import type { LoopbackBridge } from "./loopback-bridge.js";
import { proxyEnvironment } from "./proxy-environment.js";

/** Above the range from which Linux picks ports, so that in a new network it is free. */
const PROXY_PORT_INSIDE = 61_080;
const DNS_PORT = 53;
const PROXY_VARIABLE = /^(https?|all)_proxy$/i;

interface NetworkOptions {
  /** The environment of commands. */
  readonly env: Environment;
  /** The environment that names the user's own proxy. */
  readonly outerEnv: Environment;
  readonly owner: CommandOwner;
  /** Set for a task, which reaches no other port of the user's, and keeps its servers to itself. */
  readonly taskPorts: readonly number[] | undefined;
  /** Set if those other ports stay closed under every name and address of this machine, even a permitted one. */
  readonly isIsolated: boolean;
}

/** A sandbox's way out: the proxy that asks about each host, and the bridge to the user's loopback if it needs one. */
export class ProxiedNetwork {
  /** What commands need in their environment. */
  readonly environment: Environment;
  /** Loopback ports that lead out without asking. */
  readonly closedPorts: readonly number[];
  /** Where commands find the proxy. */
  readonly port: number;
  readonly #connections = new Set<Socket>();
  readonly #loadProxy: () => Promise<(socket: Socket) => void>;
  #loadBridge: (() => Promise<LoopbackBridge>) | undefined;
  #bridge: Promise<LoopbackBridge> | undefined;

  static async open(options: NetworkOptions, hasOwnNetwork: boolean): Promise<ProxiedNetwork> {
    const listener = hasOwnNetwork ? undefined : createServer().listen(0, "127.0.0.1").unref();
    if (listener) await nextEvent(listener, "listening");
    return new ProxiedNetwork(options, listener);
  }

  private constructor(
    private readonly options: NetworkOptions,
    private readonly listener: Server | undefined,
  ) {
    const { env, outerEnv, owner, isIsolated } = options;
    this.port = listener ? (listener.address() as AddressInfo).port : PROXY_PORT_INSIDE;
    this.environment = proxyEnvironment(this.port, env);
    this.closedPorts = portsLeadingOut(outerEnv);
    this.#loadProxy = once(async () =>
      (await import("./proxy.js")).createProxy(outerEnv, owner, this.#isOpen, isIsolated),
    );
    listener?.on("connection", this.#serve);
  }

  attach(server: CommandServer): void {
    if (this.listener) return;
    const proxy = { port: PROXY_PORT_INSIDE, serve: this.#serve };
    const { owner, taskPorts } = this.options;
    const options = { proxy, sharesServers: !taskPorts, isOpen: this.#isOpen, warn: owner.warn.bind(owner) };
    this.#loadBridge = async () => new (await import("./loopback-bridge.js")).LoopbackBridge(server, options);
  }

  /** Call before a command. The first call starts the bridge, which commands that only read never pay for. */
  async prepare(): Promise<void> {
    this.#bridge ??= this.#loadBridge?.();
    await (await this.#bridge)?.admitUserServers();
  }

  /** Call now and then while commands run, to follow servers that start and stop on either side. */
  async refresh(): Promise<void> {
    const bridge = await this.#bridge;
    await Promise.all([bridge?.shareServers(), bridge?.admitUserServers()]);
  }

  close(): void {
    this.#loadBridge = undefined;
    this.listener?.close();
    void this.#bridge?.then((bridge) => bridge.close());
    for (const socket of this.#connections) socket.destroy();
  }

  readonly #isOpen = (port: number): boolean =>
    !this.closedPorts.includes(port) && (this.options.taskPorts?.includes(port) ?? true);

  readonly #serve = (socket: Socket): void => {
    this.#connections.add(socket);
    socket.unref().on("error", () => {});
    socket.on("close", () => this.#connections.delete(socket));
    void this.#loadProxy().then((serve) => socket.destroyed || serve(socket));
  };
}

/** The loopback ports of a name server and of the user's own proxy. */
export function portsLeadingOut(env: Environment): number[] {
  return [DNS_PORT, ...userProxyPorts(env)];
}

function userProxyPorts(env: Environment): number[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    const port = PROXY_VARIABLE.test(name) && /(?:localhost|127\.[\d.]+|\[::1\]):(\d+)/i.exec(value)?.[1];
    return port ? Number(port) : [];
  });
}
