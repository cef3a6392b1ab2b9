// Compiles our own JSON Schemas ahead of time, so that a run loads ajv's compiler only for a schema from outside.
import { readdir } from "node:fs/promises";
import { resolve } from "node:path";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { build } from "esbuild";

/** The schemas that are checked through the `SchemaValidator` port, which finds their validators by content. */
const PORT_SCHEMAS = `
  import { SCRIPT_SCHEMA } from "./src/adapters/models/scripted/script-schema.ts";
  import { BOARD_SCHEMA } from "./src/ports/plan-schema.ts";
  import { COLLECTIONS } from "./src/domain/tools/builtin/collections.ts";
  import { validator } from "./src/adapters/base/validation/own-validators.ts";
  const schemas = [...COLLECTIONS.all.map((tool) => tool.inputSchema), BOARD_SCHEMA, SCRIPT_SCHEMA];
  export const PRECOMPILED = Object.fromEntries(schemas.map((schema) => [JSON.stringify(schema), validator(schema)]));
`;

/** Most of a type guard's code, and nothing reads it. ajv has no option that leaves it out. */
const ERROR_REPORT = /validate\d+\.errors = \[\{.*?\}\];(?=return false;)/g;

/** Runs TypeScript whose imports start at the project's root, and gives its exports. */
export async function evaluate(contents) {
  const stdin = { contents, resolveDir: process.cwd() };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString("base64")}`);
}

/** An esbuild plugin that replaces each `*.schema.ts`, and the table in `precompiled.ts`, with generated code. */
export async function precompileSchemas() {
  const sources = new Map([[resolve("src/adapters/base/validation/precompiled.ts"), PORT_SCHEMAS]]);
  for (const file of await readdir("src", { recursive: true })) {
    if (file.endsWith(".schema.ts")) sources.set(resolve("src", file), `export * from "./src/${file}";`);
  }
  const generated = new Map();
  for (const [path, source] of sources) {
    const exported = Object.entries(await evaluate(source));
    generated.set(path, exported.map(([name, value]) => `export const ${name} = ${codeFor(value)};`).join("\n"));
  }
  const load = ({ path }) => (generated.has(path) ? { contents: generated.get(path) } : undefined);
  const setup = (bundler) => bundler.onLoad({ filter: /(\.schema|precompiled)\.ts$/ }, load);
  return { plugin: { name: "precompiled", setup }, entryPoints: [...generated.keys()] };
}

/** Each validator is marked pure, so that a bundle carries only those that it uses. */
function codeFor(value) {
  if (typeof value === "function") {
    const { schema, options } = value.buildInput;
    const ajv = new Ajv({ ...options, code: { source: true } });
    const full = standalone(ajv, ajv.compile(schema)).replace('"use strict";', "");
    const code = options.allErrors ? full : full.replace(ERROR_REPORT, "");
    return `/* @__PURE__ */ ((module) => { ${code}; return module.exports; })({})`;
  }
  if (value?.constructor !== Object) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${codeFor(item)}`)}}`;
}
