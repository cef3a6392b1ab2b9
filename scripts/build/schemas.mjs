// Compiles our own JSON Schemas ahead of time, so that a run loads ajv's compiler only for a schema from outside.
import { readdir } from "node:fs/promises";
import { resolve } from "node:path";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { build, transformSync } from "esbuild";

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

const RUNTIME_MODULE = /"ajv\/dist\/runtime\/\w+"/g;
const DEFERRED_MODULE = resolve(import.meta.dirname, "deferred-validator.mjs");
const DEFERRED_IMPORT = `import { deferredValidator, exportsOf } from ${JSON.stringify(DEFERRED_MODULE)};`;

/** Runs TypeScript whose imports start at the project's root, and gives its exports. */
export async function evaluate(contents) {
  const stdin = { contents, resolveDir: process.cwd() };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString("base64")}`);
}

/**
 * Two esbuild plugins that replace each `*.schema.ts`, and the table in `precompiled.ts`, with generated code. `asCode`
 * suits a code cache. Without one, parsing every validator would slow the start, so `asText` parses each on first use.
 */
export async function precompileSchemas() {
  const sources = new Map([[resolve("src/adapters/base/validation/precompiled.ts"), PORT_SCHEMAS]]);
  for (const file of await readdir("src", { recursive: true })) {
    if (file.endsWith(".schema.ts")) sources.set(resolve("src", file), `export * from "./src/${file}";`);
  }
  const modules = new Map();
  for (const [path, source] of sources) modules.set(path, await evaluate(source));
  const compile = memoized(standaloneCode);
  return {
    asCode: pluginFor(modules, (validator) => inlined(compile(validator))),
    asText: pluginFor(modules, (validator) => deferred(compile(validator))),
  };
}

function pluginFor(modules, writeValidator) {
  function codeFor(value) {
    // Each validator is marked pure, so that a bundle carries only those that it uses.
    if (typeof value === "function") return `/* @__PURE__ */ ${writeValidator(value)}`;
    if (value?.constructor !== Object) return JSON.stringify(value);
    return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${codeFor(item)}`)}}`;
  }
  const generated = new Map();
  for (const [path, exported] of modules) {
    const lines = Object.entries(exported).map(([name, value]) => `export const ${name} = ${codeFor(value)};`);
    generated.set(path, [DEFERRED_IMPORT, ...lines].join("\n"));
  }
  const load = ({ path }) => (generated.has(path) ? { contents: generated.get(path) } : undefined);
  return { name: "precompiled", setup: (bundler) => bundler.onLoad({ filter: /(\.schema|precompiled)\.ts$/ }, load) };
}

/** The source of a CommonJS module. */
function standaloneCode({ buildInput: { schema, options } }) {
  const ajv = new Ajv({ ...options, code: { source: true } });
  const full = standalone(ajv, ajv.compile(schema)).replace('"use strict";', "");
  return options.allErrors ? full : full.replace(ERROR_REPORT, "");
}

function inlined(code) {
  return `deferredValidator(() => { const module = {}; ${code}; return module.exports; })`;
}

function deferred(code) {
  const required = [...new Set(code.match(RUNTIME_MODULE))].map((path) => `${path}: require(${path})`);
  const short = transformSync(code, { minify: true, format: "cjs" }).code;
  return `deferredValidator(() => exportsOf(${JSON.stringify(short)}, {${required}}))`;
}

function memoized(make) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}
