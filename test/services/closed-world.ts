// Runs programs in a network namespace whose only ways out are a scripted model and a proxy that serves a given site.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { connect, createServer as createRelay } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { findProgram } from "../../src/adapters/base/process/find-program.js";
import { binOf, modelServer } from "../support/cli.js";
import { git, scratchFolder, writeFiles } from "../support/scratch.js";
import type { Site } from "./registries.js";
import { pathFor } from "./sandboxes.js";

const PROXY_PORT = 3128;
/** Serves each socket in a folder on the port that is its name, then runs a program. */
const ENTRY = `const [, sockets, program, ...args] = process.argv;
for (const port of fs.readdirSync(sockets)) {
  const relay = (client) => stream.pipeline(client, net.connect(path.join(sockets, port)), client, () => {});
  net.createServer({ allowHalfOpen: true }, relay).listen(Number(port), "127.0.0.1");
}
child_process.spawn(program, args, { stdio: ["ignore", 1, 2] }).on("exit", (code) => process.exit(code ?? 1));`;

/** Where rustup keeps its toolchains, which it would otherwise look for in the scratch home. */
function rustup() {
  const RUSTUP_HOME = join(findProgram("cargo", process.env) ?? "/", "../../../.rustup");
  return existsSync(RUSTUP_HOME) ? { RUSTUP_HOME } : {};
}

async function listen(server, path) {
  onTestFinished(() => void server.close());
  await once(server.listen(path), "listening");
}

function siteProxy(site: Site, requests: string[]) {
  const server = createServer(({ url, headers }, response) => {
    requests.push([url, headers.authorization].filter(Boolean).join(" "));
    const body = site[url.startsWith("/") ? `http://${headers.host}${url}` : url];
    if (body instanceof URL) return response.writeHead(302, { location: body.href }).end();
    const type = String(body).startsWith("<!DOCTYPE") ? "text/html" : "application/octet-stream";
    response.writeHead(body === undefined ? 404 : 200, { "content-type": type }).end(body);
  });
  return server.on("connect", ({ url }, socket) => {
    socket.on("error", () => {});
    if (!url.endsWith(".test:80")) return socket.end("HTTP/1.1 502 No such host\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
}

/** A home with the given files, and a git repository in its folder `project`. */
export async function closedWorld(backend: string, site: Site, files: Record<string, string>, added = {}) {
  const [home, sockets] = [scratchFolder(), scratchFolder()];
  const cwd = join(home, "project");
  writeFiles(home, { "project/.gitignore": "node_modules\n.venv\ntarget\n", ...files });
  git(cwd, "init", "-q");
  const requests: string[] = [];
  await listen(siteProxy(site, requests), join(sockets, String(PROXY_PORT)));
  const proxy = `http://127.0.0.1:${PROXY_PORT}`;
  const usual = { PATH: pathFor(backend), HOME: home, LANG: "C.UTF-8", http_proxy: proxy, https_proxy: proxy };

  function run(argv: string[], env = {}) {
    const namespace = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];
    const args = [...namespace, process.execPath, "-e", ENTRY, sockets, ...argv];
    const options = { cwd, env: { ...usual, ...rustup(), ...added, ...env } };
    return promisify(execFile)(findProgram("bwrap", process.env), args, options);
  }

  return {
    home,
    cwd,
    requests,
    /** Runs a command as the user would, with no sandbox. */
    byHand: (command: string) => run(["sh", "-c", command]),
    /** Has the agent run commands, with no flags and nobody to ask. Gives what the model is told of each. */
    async byAgent(...commands: string[]): Promise<string[]> {
      const calls = commands.map((command) => ({ calls: [{ name: "run_command", input: { command } }] }));
      const model = await modelServer([...calls, { text: "Done." }]);
      const { port } = new URL(model.url);
      const relay = createRelay((client) => {
        const upstream = connect(Number(port), "127.0.0.1").on("error", () => client.destroy());
        client
          .on("error", () => upstream.destroy())
          .pipe(upstream)
          .pipe(client);
      });
      await listen(relay, join(sockets, port));
      await run([process.execPath, binOf("indusagi"), "go"], { ...model.env, no_proxy: "127.0.0.1" });
      return model.requests.at(-1).results;
    },
  };
}
