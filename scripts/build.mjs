// Builds the two commands (bundles behind a small launcher) and the library (plain ESM with declarations).
// `--out <folder>` builds only the commands, into a folder that can resolve this project's node_modules.
import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs, promisify } from "node:util";
import { build } from "esbuild";
import { buildCommands } from "./build/commands.mjs";
import { evaluate, precompileSchemas } from "./build/schemas.mjs";

const { values } = parseArgs({ options: { out: { type: "string" }, profile: { type: "boolean" } } });
const out = resolve(values.out ?? join(import.meta.dirname, "../dist"));
process.chdir(join(import.meta.dirname, ".."));

await rm(out, { recursive: true, force: true });
await mkdir(out, { recursive: true });
const library = values.out ? undefined : promisify(execFile)("node_modules/.bin/tsc");
const { plugin, entryPoints } = await precompileSchemas();
const { SETTINGS_SCHEMA } = await evaluate('export * from "./src/adapters/settings/settings.schema.ts";');
await Promise.all([
  buildCommands(join(out, "bin"), plugin, { minify: !values.profile }),
  writeFile(join(out, "settings.schema.json"), `${JSON.stringify(SETTINGS_SCHEMA, null, 2)}\n`),
  library?.then(
    // The generated validators overwrite what tsc made of their modules. The declarations stay.
    () => build({ entryPoints, plugins: [plugin], bundle: true, format: "esm", outbase: "src", outdir: "dist/lib" }),
    ({ stdout }) => Promise.reject(new Error(`tsc failed:\n${stdout}`)),
  ),
]);
