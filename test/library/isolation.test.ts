import { readdirSync } from "node:fs";
import { createContext, runInContext } from "node:vm";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { call, ROOT, runSource } from "./programs.js";

/** Defines `touched`, and `watch`, which notes each use of some members by the given files. */
const WATCH = `
  const touched = [];
  function watch(owner, names, byWhom) {
    for (const name of names) {
      const value = owner[name];
      const note = () => {
        // Resolving a relative path reads the working folder on its caller's behalf.
        const caller = new Error().stack.split("\\n").slice(3).find((line) => !line.includes("node:path")) ?? "";
        if (byWhom.test(caller)) touched.push(name + caller);
      };
      const spy = function (...args) { note(); return value.apply(this, args); };
      const get = typeof value === "function" ? () => Object.assign(spy, value) : () => (note(), value);
      // Node replaces some of these itself, as it loads its own modules.
      Object.defineProperty(owner, name, { get, set() {}, configurable: true });
    }
  }`;

test("importing every entry point opens no file, process, socket or timer", async () => {
  const HOME = scratchFolder();
  const source = `${WATCH}
    import { createHook } from "node:async_hooks";
    import children from "node:child_process";
    import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    const functionsOf = (owner) => Object.keys(owner).filter((name) => /^[a-z]/.test(name) && typeof owner[name] === "function");
    for (const owner of [fs, fs.promises, children]) watch(owner, functionsOf(owner), /dist\\/lib/);
    syncBuiltinESMExports();
    const hook = createHook({ init: (_id, type) => /Timeout|TCP|PROCESS|GETADDR|WORKER|SIGNAL/.test(type) && touched.push(type) }).enable();
    const { createAgent } = await import("indusagi-agent");
    await import("indusagi-agent/domain");
    await import("indusagi-agent/testing");
    hook.disable();
    const byImport = touched.splice(0);
    createAgent({ folder: process.env.HOME });
    console.log(JSON.stringify({ byImport, watchWorks: touched.length > 0 }));`;
  const { stdout, stderr } = await runSource(source, { env: { HOME } });
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ byImport: [], watchWorks: true });
  expect(readdirSync(HOME)).toEqual([]);
});

test("importing the domain changes no global", async () => {
  const source = `
    const owners = [globalThis, Reflect, Symbol, Error, Object.prototype, Array.prototype, String.prototype, Promise];
    const survey = () => owners.flatMap((owner) =>
      Reflect.ownKeys(owner).flatMap((key) => [key, Object.getOwnPropertyDescriptor(owner, key).value]));
    survey();
    const before = survey();
    await import("indusagi-agent/domain");
    const after = survey();
    console.log(after.length === before.length && after.every((value, index) => Object.is(value, before[index])));`;
  expect(await runSource(source)).toEqual({ code: 0, stdout: "true\n", stderr: "" });
});

test("an embedded agent at work never touches the working folder, signals or standard streams", async () => {
  const server = await modelServer([
    call("write_file", { path: "a.txt", content: "needle" }),
    call("search_files", { content_pattern: "needle" }),
    call("run_command", { command: "cat a.txt; echo noise >&2" }),
    { text: "done" },
  ]);
  const source = `${WATCH}
    const { stdout } = process;
    watch(process, ["cwd", "chdir", "stdin", "stdout", "stderr", "exit"], /dist\\/lib|node_modules/);
    process.on("newListener", (name) => touched.push(name));
    const { createAgent } = await import("indusagi-agent");
    const agent = createAgent({ folder: process.env.FOLDER, collection: "all", mode: "full" });
    const { answer, error } = await agent.submit("go");
    await agent.close();
    stdout.write(JSON.stringify({ answer, error, touched }));`;
  const { code, stdout, stderr } = await runSource(source, { env: { ...server.env, FOLDER: scratchFolder() } });
  expect([code, stderr]).toEqual([0, ""]);
  expect(JSON.parse(stdout)).toEqual({ answer: "done", touched: [] });
  expect(server.requests[3].results.slice(1)).toEqual([
    expect.stringContaining("a.txt"),
    expect.stringContaining("needle"),
  ]);
});

test("the domain bundles for a neutral platform, and runs a tool-using turn with web globals alone", async () => {
  const contents = `
    import { assembleAgent, defineTool, ok, toolBoxOf } from "indusagi-agent/domain";
    const after = (ms, act) => { const timer = setTimeout(act, ms); return () => clearTimeout(timer); };
    let serial = 0;
    const ports = {
      clock: { now: Date.now, today: () => "2026-01-01", after },
      random: { id: () => "id" + serial++, fraction: Math.random },
      validator: { violations: async () => ok([]) },
    };
    const add = defineTool({
      name: "add", description: "Adds.", effect: "read", inputSchema: { type: "object" },
      run: ({ a, b }) => ({ output: String(a + b) }),
    });
    const model = {
      card: { provider: "test", id: "test", contextWindow: 100000, maxOutputTokens: 1000 },
      origin: "test",
      async invoke({ messages }) {
        const { output } = messages.at(-1).blocks[0];
        const block = output ? { kind: "text", text: "Sum: " + output } : { kind: "tool_call", id: "", name: "add", input: { a: 2, b: 3 } };
        return ok({ blocks: [block], stop: "end" });
      },
    };
    globalThis.outcome = assembleAgent(ports, { model, folder: "/", toolBoxes: [toolBoxOf([add])] }).submit("2 + 3?");`;
  const stdin = { contents, resolveDir: ROOT };
  const { outputFiles, metafile } = await build({
    stdin,
    bundle: true,
    platform: "neutral",
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => path.includes("node_modules"))).toEqual([]);

  const context = createContext({ AbortController, TextDecoder, TextEncoder, URL, setTimeout, clearTimeout });
  runInContext(outputFiles[0].text, context);
  expect(runInContext("typeof process + typeof Buffer + typeof require", context)).toBe("undefined".repeat(3));
  expect((await context.outcome).answer).toBe("Sum: 5");
});
