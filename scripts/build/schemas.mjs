// Compiles our own JSON Schemas ahead of time, so that a run loads ajv only for a schema from outside.
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { build } from "esbuild";

const SOURCE = `
  import { SCRIPT_SCHEMA } from "./src/adapters/models/scripted/script-schema.ts";
  import { SETTINGS_SCHEMA } from "./src/adapters/settings/schema.ts";
  import { BOARD_SCHEMA } from "./src/ports/plan-schema.ts";
  import { COLLECTIONS } from "./src/domain/tools/builtin/index.ts";
  export { AJV_OPTIONS as options } from "./src/adapters/base/validation/ajv-options.ts";
  export const settings = SETTINGS_SCHEMA;
  export const general = [...COLLECTIONS.all.map((tool) => tool.inputSchema), BOARD_SCHEMA, SCRIPT_SCHEMA];
`;

export async function loadSchemas() {
  const stdin = { contents: SOURCE, resolveDir: process.cwd() };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].text).toString("base64")}`);
}

/** Replaces the empty table of precompiled validators with one for the given schemas. */
export function precompiledPlugin(schemas, options) {
  return {
    name: "precompiled",
    setup(bundler) {
      bundler.onLoad({ filter: /validation\/precompiled\.ts$/ }, () => {
        const ajv = new Ajv({ ...options, code: { source: true, esm: true } });
        const names = schemas.map((_schema, index) => `check${index}`);
        for (const [index, schema] of schemas.entries()) ajv.addSchema(schema, names[index]);
        const code = standalone(ajv, Object.fromEntries(names.map((name) => [name, name])));
        const rows = schemas.map((schema, index) => `[${JSON.stringify(JSON.stringify(schema))}, ${names[index]}]`);
        return { contents: `${code}\nexport const PRECOMPILED = new Map([${rows.join(",")}]);`, loader: "js" };
      });
    },
  };
}
