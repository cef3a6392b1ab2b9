// A private redis-server on a loopback port. The benchmark uses it too, so it imports no test framework.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** With `tls`, clients need `env` to trust it. With `durable`, a restart finds the data again. */
export async function startRedis({ password = "", tls = false, durable = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "indusagi-redis-"));
  const port = await freePort();
  const args = [
    ...["--bind", "127.0.0.1", "--dir", folder, "--save", ""],
    ...(tls ? tlsArguments(folder, port) : ["--port", `${port}`]),
    ...(password ? ["--requirepass", password] : []),
    ...(durable ? ["--appendonly", "yes", "--appendfsync", "always"] : []),
  ];
  let child = await launch(args);

  async function kill() {
    if (child.kill("SIGKILL")) await once(child, "exit");
  }
  return {
    url: `${tls ? "rediss" : "redis"}://${password && `:${encodeURIComponent(password)}@`}127.0.0.1:${port}`,
    env: tls ? { NODE_EXTRA_CA_CERTS: join(folder, "cert.pem") } : {},
    kill,
    async restart() {
      await kill();
      child = await launch(args);
    },
    async close() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function launch(args) {
  const child = spawn("redis-server", args, { env: { PATH: process.env.PATH }, stdio: ["ignore", "pipe", "inherit"] });
  return untilSaid(child, child.stdout, "Ready to accept connections").then(() => child);
}

/** Resolves once a child has written the words, and rejects with all that it wrote if it ends first. */
export function untilSaid(child, stream, words) {
  return new Promise((resolve, reject) => {
    let said = "";
    stream.on("data", (text) => {
      said += text;
      if (said.includes(words)) resolve(said);
    });
    child.on("error", reject).on("close", () => reject(new Error(`it ended before saying "${words}":\n${said}`)));
  });
}

function tlsArguments(folder, port) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
  const files = ["--tls-cert-file", cert, "--tls-key-file", key];
  return ["--port", "0", "--tls-port", `${port}`, "--tls-auth-clients", "no", ...files];
}
