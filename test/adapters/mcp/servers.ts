import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { ProcessSupervisor } from "../../../src/adapters/base/process/supervisor.js";
import { connectMcpServers } from "../../../src/adapters/mcp/mcp-tool-box.js";
import { createCredentialStore } from "../../../src/adapters/stores/credential-store.js";
import { SecretMask } from "../../../src/domain/permissions/secret-mask.js";
import { scratchFolder } from "../../support/scratch.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const published = (name) => here(`../../../node_modules/@modelcontextprotocol/${name}/dist/index.js`);

export const EVERYTHING = published("server-everything");
export const FILESYSTEM = published("server-filesystem");
export const LOOPBACK_ONLY = here("loopback-only.cjs");

export function stub(plan = {}, id = "stub") {
  return { id, command: process.execPath, args: [here("stub-server.mjs"), JSON.stringify(plan)] };
}

/** A stub that ignores the end of input and TERM, under a shell that stays its parent. */
export function wrappedStubbornStub(plan = {}) {
  const { id, command, args } = stub({ ...plan, stubborn: true });
  return { id, command: "/bin/sh", args: ["-c", '"$@"; exit', "wrapper", command, ...args] };
}

/** What the stubs that ran in this folder were sent. */
export function received(folder, method) {
  const log = join(folder, "received.jsonl");
  const lines = existsSync(log) ? readFileSync(log, "utf8").split("\n").filter(Boolean) : [];
  return lines.map((line) => JSON.parse(line)).filter((entry) => entry.method === method);
}

export function startFleet(servers, options = {}) {
  const folder = options.folder ?? scratchFolder();
  const notices = [];
  const mask = new SecretMask();
  const supervisor = new ProcessSupervisor();
  const toolBox = connectMcpServers({
    servers,
    folder,
    env: {},
    childEnv: { PATH: process.env.PATH },
    supervisor,
    fetch: createFetch({}),
    credentials: createCredentialStore(join(folder, "auth.json")),
    mask,
    notify: (text) => notices.push(text),
    version: "1.0.0",
    ...options,
  });
  onTestFinished(() => toolBox.close().then(() => supervisor.stopAll()));
  const call = (name, input = {}, context = {}) =>
    toolBox.find(name).run(input, { signal: new AbortController().signal, progress() {}, ...context });
  const names = () => toolBox.descriptors().map(({ name }) => name);
  return { toolBox, folder, notices, mask, call, names };
}

export async function readyFleet(servers, options = {}) {
  const started = startFleet(servers, options);
  await started.toolBox.ready;
  return started;
}

/** The published server over `streamableHttp` or `sse`. */
export async function hostedEverything(transport, port = undefined) {
  port ??= await freePort();
  const child = spawn(process.execPath, ["--require", LOOPBACK_ONLY, EVERYTHING, transport], {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  const kill = () => {
    child.kill("SIGKILL");
    return exited;
  };
  onTestFinished(kill);
  await new Promise((resolve) => child.stderr.on("data", (text) => String(text).includes(`port ${port}`) && resolve()));
  return { port, kill, url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}` };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
