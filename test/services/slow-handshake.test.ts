import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createFetch } from "../../src/adapters/base/http/fetch.js";

const SERVER = `
  const server = require("node:http").createServer((_request, response) => response.end("hello"));
  server.listen({ port: 0, host: "127.0.0.1", backlog: 1 }, () => console.log(server.address().port));`;

/** Linux drops a handshake while the server's queue is full, and the client tries again after a second or more. */
async function slowServer(stoppedMs) {
  const child = spawn(process.execPath, ["-e", SERVER]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const port = Number((await once(child.stdout, "data")).join(""));
  child.kill("SIGSTOP");
  for (const _ of [1, 2])
    await once(
      connect(port, "127.0.0.1").on("error", () => {}),
      "connect",
    );
  setTimeout(() => child.kill("SIGCONT"), stoppedMs);
  return port;
}

test.each([600, 2500])(
  "a host with a dead second address is reached, though it answers after %i ms",
  async (delayMs) => {
    const addresses = [
      { address: "127.0.0.1", family: 4 },
      { address: "::1", family: 6 },
    ];
    const lookup = (_host, _options, found) => found(null, addresses);
    const response = await createFetch({})(`http://localhost:${await slowServer(delayMs)}/`, { lookup });
    expect(await response.text()).toBe("hello");
  },
);
