import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createFetch } from "../../src/adapters/base/http/fetch.js";
import { TINY_MODEL } from "./llama-tiny-model.js";

export const LLAMA_KEY = "dummy-llama-key-for-tests";

/** Starts the program that TEST_LLAMA_SERVER names, on loopback. */
export async function startLlamaServer(contextTokens) {
  const program = process.env.TEST_LLAMA_SERVER;
  if (!program) throw new Error("Set TEST_LLAMA_SERVER to the path of llama.cpp's llama-server.");
  const model = join(process.env.HOME, "tiny.gguf");
  writeFileSync(model, TINY_MODEL);
  const port = await freePort();
  const flags = `--alias tiny --host 127.0.0.1 --port ${port} --api-key ${LLAMA_KEY} --offline --no-ui --jinja
    --ctx-size ${contextTokens} --parallel 1 --threads 1 --cache-ram 0 --no-context-shift --seed 1`;
  const child = spawn(program, ["--model", model, ...flags.split(/\s+/)], { stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-4000);
  });
  await once(child, "spawn");
  const exited = once(child, "exit");

  const url = `http://127.0.0.1:${port}`;
  const fetch = createFetch({});
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`llama-server ended:\n${log}`);
    await sleep(100);
  }
  return {
    url,
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
