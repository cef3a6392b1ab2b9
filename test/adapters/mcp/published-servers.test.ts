import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createValidator } from "../../../src/adapters/base/validation/ajv-validator.js";
import { scratchFolder } from "../../support/scratch.js";
import { EVERYTHING, FILESYSTEM, hostedEverything, readyFleet } from "./servers.js";

const LONG_CALL = "all__trigger-long-running-operation";

it.each(["stdio", "streamableHttp", "sse"])("gets text, images, structure and progress over %s", async (transport) => {
  const place =
    transport === "stdio"
      ? { command: process.execPath, args: [EVERYTHING] }
      : { url: (await hostedEverything(transport)).url };
  const { call, notices } = await readyFleet([{ id: "all", ...place }]);

  expect(await call("all__echo", { message: "héllo 世界" })).toEqual({ output: "Echo: héllo 世界" });
  expect((await call("all__get-tiny-image")).images).toMatchObject([{ kind: "image", mediaType: "image/png" }]);
  const weather = await call("all__get-structured-content", { location: "Chicago" });
  expect(JSON.parse(weather.output)).toHaveProperty("temperature");
  expect((await call("all__get-resource-links", { count: 1 })).output).toContain("demo://resource/");

  const steps = [];
  await call(LONG_CALL, { duration: 0.3, steps: 3 }, { progress: (text) => steps.push(text) });
  expect(steps[0]).toBe("1 of 3\n");
  expect(notices).toEqual([]);
});

it.each(["streamableHttp", "sse"])("ends a call when a %s server dies, and reconnects later", async (transport) => {
  const server = await hostedEverything(transport);
  const { toolBox, call } = await readyFleet([{ id: "all", url: server.url }]);
  const result = await call(LONG_CALL, { duration: 100, steps: 1000 }, { progress: server.kill });
  expect(result).toEqual({ isError: true, output: expect.stringContaining("went away during the call") });
  expect(toolBox.status()[0].state).toBe("down");

  await hostedEverything(transport, server.port);
  expect(await call("all__echo", { message: "back" })).toEqual({ output: "Echo: back" });
});

it("reads and writes through the filesystem server, whose schemas all compile", async () => {
  const folder = scratchFolder({ "a b.txt": "first" });
  const server = { id: "fs", command: process.execPath, args: [FILESYSTEM, "."] };
  const { toolBox, call, names } = await readyFleet([server], { folder });

  expect(await call("fs__read_text_file", { path: join(folder, "a b.txt") })).toEqual({ output: "first" });
  await call("fs__write_file", { path: join(folder, "new.txt"), content: "second" });
  expect(readFileSync(join(folder, "new.txt"), "utf8")).toBe("second");
  expect((await call("fs__read_text_file", { path: join(folder, "missing") })).isError).toBe(true);
  expect([toolBox.find("fs__read_text_file").effect, toolBox.find("fs__write_file").effect]).toEqual([
    "read",
    "change",
  ]);
  for (const name of names())
    expect((await createValidator().violations(toolBox.find(name).inputSchema, {})).ok).toBe(true);
});
