import { closeSync, existsSync, openSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { once } from "../../../domain/once.js";
import { fail, messageOf, ok } from "../../../domain/result.js";
import { shellQuoted } from "../../../domain/text/shell-quote.js";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import type { CommandOwner } from "../../../ports/shell.js";
import { tryOr } from "../../base/files/file-failures.js";
import type { SupervisedProcess } from "../../base/process/supervisor.js";
import type { ProjectRemotes } from "./project-remotes.js";
import { CHANNEL, clientScript, frame } from "./relay-client.js";
import { isSameTarget, sshRequestOf } from "./ssh-request.js";
import { readUserSettings, type SshHost, startUploadPack } from "./user-ssh.js";

export interface SshRelayOptions {
  readonly host: SshHost;
  readonly owner: Pick<CommandOwner, "permitHost">;
  /** What may be fetched unasked. */
  readonly remotes: ProjectRemotes;
  /** The sandbox's own folder, in which commands can make no file. */
  readonly folder: string;
}

const SOCKET = "relay";
const MAX_GREETING_BYTES = 16_384;
const SSH_FAILED = 255;
const NO_PUSH =
  "The sandbox has no ssh keys, and relays only fetches. Run `git push` as a command of its own: " +
  "once the user approves it, it runs with their credentials.";
const NOT_A_FETCH = "The sandbox has no ssh keys, and relays only a plain `git fetch`, `git clone` or `git ls-remote`.";

/** Lets git in the sandbox fetch over ssh. The user's own ssh runs outside, so no key or agent socket gets in. */
export class SshRelay {
  /** What makes git use the relay. Since the script is named `ssh`, git gives it OpenSSH's options. */
  readonly environment: Environment;
  readonly #options: SshRelayOptions;
  readonly #server = createServer({ allowHalfOpen: true }, (socket) => void this.#serve(socket));
  readonly #sockets = new Set<Socket>();
  readonly #userSettings = once(() => readUserSettings(this.#options.host));

  constructor(options: SshRelayOptions) {
    this.#options = options;
    const script = join(options.folder, "ssh");
    rmSync(script, { force: true });
    writeFileSync(script, clientScript(join(options.folder, SOCKET)), { flag: "wx", mode: 0o700 });
    this.environment = { GIT_SSH_COMMAND: shellQuoted(script) };
    this.#listen(options.folder);
  }

  /** Ends the fetches that are under way. */
  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** On Linux, the open folder gives a name that is short enough for a socket. A failure shows when git connects. */
  #listen(folder: string): void {
    const fd = openSync(folder, "r");
    const short = existsSync("/proc/self/fd") ? `/proc/self/fd/${fd}` : folder;
    this.#server.on("error", () => {}).once("close", () => closeSync(fd));
    this.#server.listen({ path: join(short, SOCKET), exclusive: true }).unref();
  }

  async #serve(socket: Socket): Promise<void> {
    this.#sockets.add(socket);
    socket.on("error", () => {}).on("close", () => this.#sockets.delete(socket));
    const started = await this.#start(socket).catch((thrown) => fail(messageOf(thrown)));
    if (!started.ok) socket.write(frame(CHANNEL.errors, Buffer.from(`${started.error}\n`)));
    const code = started.ok ? await relay(socket, started.value) : SSH_FAILED;
    socket.resume().end(frame(CHANNEL.exit, Buffer.of(code)));
  }

  async #start(socket: Socket): Promise<Result<SupervisedProcess>> {
    const { host, owner, remotes } = this.#options;
    const { args, protocol } = greetingOf(await firstLine(socket));
    const request = sshRequestOf(args);
    if (request?.service !== "git-upload-pack") {
      return fail(request?.service === "git-receive-pack" ? NO_PUSH : NOT_A_FETCH);
    }
    const settings = await this.#userSettings();
    if (!remotes.sshTargets(settings).some((target) => isSameTarget(target, request))) {
      const permitted = await owner.permitHost(request.host.toLowerCase());
      if (!permitted.ok) return permitted;
    }
    return socket.destroyed ? fail("Git has gone.") : ok(startUploadPack(host, settings, request, protocol));
  }
}

/** Leaves what follows the line in the socket. */
function firstLine(socket: Socket): Promise<string> {
  return new Promise((resolve) => {
    let received = Buffer.alloc(0);
    socket.once("end", () => resolve(""));
    socket.on("data", function collect(chunk: Buffer) {
      received = Buffer.concat([received, chunk]);
      const end = received.indexOf("\n");
      if (end < 0 && received.length < MAX_GREETING_BYTES) return;
      socket.off("data", collect).pause();
      socket.unshift(received.subarray(end + 1));
      resolve(received.toString("utf8", 0, end));
    });
  });
}

/** Any process in the sandbox can write the line, so nothing about it is assumed. */
function greetingOf(line: string): { args: string[]; protocol: string | undefined } {
  const { args, protocol } = tryOr<Record<string, unknown>>({}, () => ({ ...JSON.parse(line) }));
  return {
    args: Array.isArray(args) && args.every((arg) => typeof arg === "string") ? args : [],
    protocol: typeof protocol === "string" && /^version=\d$/.test(protocol) ? protocol : undefined,
  };
}

/** Joins the socket to ssh until that ends, and returns its exit code. */
async function relay(socket: Socket, ssh: SupervisedProcess): Promise<number> {
  const { stdin, stdout, stderr } = ssh.child;
  if (stdin) socket.pipe(stdin);
  forward(stdout, socket, CHANNEL.output);
  forward(stderr, socket, CHANNEL.errors);
  socket.once("close", () => void ssh.stop());
  // Not the end of standard error, which the master of a shared connection may keep open.
  const [exit] = await Promise.all([ssh.exit, new Promise((resolve) => stdout?.once("close", resolve))]);
  await new Promise(setImmediate);
  return "code" in exit ? exit.code : SSH_FAILED;
}

function forward(source: Readable | null, socket: Socket, channel: number): void {
  source?.on("data", (chunk: Buffer) => {
    if (socket.writable && !socket.write(frame(channel, chunk))) source.pause();
  });
  socket.on("drain", () => source?.resume()).on("close", () => source?.destroy());
}
