// Builds the two commands (bundles behind a small launcher) and the library (plain ESM with declarations).
// `--out <folder>` builds only the commands, into a folder that can resolve this project's node_modules.
import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs, promisify } from "node:util";
import { buildCommands } from "./build/commands.mjs";
import { loadSchemas } from "./build/schemas.mjs";

const { values } = parseArgs({ options: { out: { type: "string" }, profile: { type: "boolean" } } });
const out = resolve(values.out ?? join(import.meta.dirname, "../dist"));
process.chdir(join(import.meta.dirname, ".."));

await rm(out, { recursive: true, force: true });
await mkdir(out, { recursive: true });
const library = values.out ? undefined : promisify(execFile)("node_modules/.bin/tsc");
const schemas = await loadSchemas();
await Promise.all([
  buildCommands(join(out, "bin"), schemas, { minify: !values.profile }),
  writeFile(join(out, "settings.schema.json"), `${JSON.stringify(schemas.settings, null, 2)}\n`),
  library?.catch(({ stdout }) => Promise.reject(new Error(`tsc failed:\n${stdout}`))),
]);
