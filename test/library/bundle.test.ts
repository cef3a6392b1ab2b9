// What bundling the library must keep true, and what keeps its import quick.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import * as domain from "../../src/app/domain.js";
import * as main from "../../src/app/index.js";
import * as testing from "../../src/app/testing.js";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { call, ROOT, runNode, runSource } from "./programs.js";

const MODELS = ["anthropic/claude-sonnet-4-6", "openai/gpt-4o"];
/** Parsing is most of an import's time, so its size stands in for that. Put what grows it behind an `await import()`. */
const MAX_IMPORT_BYTES = 1_150_000;
const MAX_IMPORT_FILES = 12;

const RECORDER = `
  import { appendFileSync } from "node:fs";
  import { fileURLToPath } from "node:url";
  export function load(url, context, next) {
    if (url.startsWith("file:")) appendFileSync(process.env.LOADED, fileURLToPath(url) + "\\n");
    return next(url, context);
  }`;

/** Runs a program, and gives the files and Node's own modules that it loaded. */
async function loadedBy(source, env = {}) {
  const folder = scratchFolder({ "recorder.mjs": RECORDER });
  const program = `
    import { register } from "node:module";
    register(${JSON.stringify(join(folder, "recorder.mjs"))}, "file:///");
    const before = process.moduleLoadList.length;
    ${source};
    console.log(JSON.stringify(process.moduleLoadList.slice(before).map((line) => line.split(" ").at(-1))));`;
  const { stdout, stderr } = await runSource(program, { env: { ...env, LOADED: join(folder, "loaded") } });
  expect(stderr).toBe("");
  return { files: readFileSync(join(folder, "loaded"), "utf8").trim().split("\n"), builtins: JSON.parse(stdout) };
}

async function printedBy(source) {
  const { stdout, stderr } = await runSource(source);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

const fromPackages = (files) => files.filter((file) => !file.startsWith(join(ROOT, "dist/")));

test("an import loads a few of our own files, no package, and none of Node's slow modules", async () => {
  const { files, builtins } = await loadedBy('await import("indusagi-agent")');
  expect(fromPackages(files)).toEqual([]);
  expect(files.length).toBeLessThanOrEqual(MAX_IMPORT_FILES);
  expect(files.reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThan(MAX_IMPORT_BYTES);
  for (const name of ["child_process", "crypto", "http", "tls", "zlib"]) expect(builtins).not.toContain(name);
});

test.each(MODELS)("a reply from %s loads no package, and not Node's own fetch", async (model) => {
  const server = await modelServer([{ text: "Hello." }]);
  const source = `
    const agent = (await import("indusagi-agent")).createAgent({ model: "${model}" });
    const { error } = await agent.submit("Hi");
    if (error) throw error`;
  const { files, builtins } = await loadedBy(source, server.env);
  expect(fromPackages(files)).toEqual([]);
  expect(builtins).toContain("http");
  expect(builtins.filter((name) => name.includes("undici"))).toEqual([]);
});

test("every entry point exports what its source does, and they share one copy of it", async () => {
  const seen = await printedBy(`
    const entries = await Promise.all(["", "/domain", "/testing"].map((path) => import("indusagi-agent" + path)));
    const [main, domain] = entries;
    const names = entries.map((entry) => Object.keys(entry));
    const shared = ["Conversation", "SecretMask", "TeamLead", "assembleAgent"].every((name) => main[name] === domain[name]);
    console.log(JSON.stringify({ names, shared }));`);
  expect(seen).toEqual({ names: [main, domain, testing].map((entry) => Object.keys(entry).sort()), shared: true });
});

test("every chunk loads", async () => {
  const count = await printedBy(`
    import { readdirSync } from "node:fs";
    const chunks = readdirSync("dist/lib/chunks");
    for (const chunk of chunks) await import("./dist/lib/chunks/" + chunk);
    console.log(chunks.length);`);
  expect(count).toBeGreaterThan(10);
});

test("a stack trace names our functions", async () => {
  const { stderr } = await runSource('(await import("indusagi-agent")).createEmbeddedContainer({ folder: "here" })');
  expect(stderr).toMatch(/folder must be an absolute path.*at folderOf .*at (\w+\.)?createEmbeddedContainer /s);
  expect(stderr.length).toBeLessThan(2000);
});

test("a container takes modules and classes from the user's own inversify", async () => {
  const seen = await printedBy(`
    import { createEmbeddedContainer, TOKENS } from "indusagi-agent";
    import { ContainerModule, decorate, inject, injectable } from "inversify";
    class Report {
      constructor(clock) { this.clock = clock; }
    }
    decorate(injectable(), Report);
    decorate(inject(TOKENS.Clock), Report, 0);
    const container = createEmbeddedContainer();
    await container.load(new ContainerModule(({ bind }) => void bind(Report).toSelf()));
    console.log(container.get(Report).clock === container.get(TOKENS.Clock));`);
  expect(seen).toBe(true);
});

describe("bundled again by a user", () => {
  const SERVER = `
    import { createAgent, defineTool } from "indusagi-agent";
    const inputSchema = { type: "object", required: ["text"] };
    const echo = defineTool({ name: "echo", description: "Echoes.", effect: "read", inputSchema, run: () => ({ output: "ok" }) });
    const agent = createAgent({ model: process.argv[2], tools: [echo], settings: {} });
    agent.submit("Hi").then(({ answer, error }) => console.log(error?.message ?? answer));`;

  test.each([
    ["esm", "server.mjs"],
    ["cjs", "server.cjs"],
  ] as const)("a server in the %s format gets replies, far from node_modules", async (format, name) => {
    const cwd = scratchFolder();
    const stdin = { contents: SERVER, resolveDir: ROOT };
    await build({ stdin, outfile: join(cwd, name), format, bundle: true, platform: "node", logLevel: "error" });
    for (const model of MODELS) {
      const server = await modelServer([call("echo"), { text: "Hello." }]);
      expect(await runNode([name, model], { cwd, env: server.env })).toEqual({
        code: 0,
        stdout: "Hello.\n",
        stderr: "",
      });
      expect(server.requests[1].results).toEqual([expect.stringContaining("text is required")]);
    }
  });

  test("the domain needs nothing of Node's, even for a team", async () => {
    const stdin = { contents: 'export * from "indusagi-agent/domain";', resolveDir: ROOT };
    const { outputFiles } = await build({ stdin, bundle: true, format: "esm", platform: "browser", write: false });
    expect(outputFiles[0].text).toContain("JobRunner");
  });
});
