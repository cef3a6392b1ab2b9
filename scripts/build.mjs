// Builds the two commands (bundles behind a small launcher) and the library (ES modules with declarations).
// `--out <folder>` builds only the commands, into a folder that can resolve this project's node_modules.
import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs, promisify } from "node:util";
import { buildCommands } from "./build/commands.mjs";
import { buildLibrary } from "./build/library.mjs";
import { evaluate, precompileSchemas } from "./build/schemas.mjs";

const { values } = parseArgs({ options: { out: { type: "string" }, profile: { type: "boolean" } } });
const out = resolve(values.out ?? join(import.meta.dirname, "../dist"));
process.chdir(join(import.meta.dirname, ".."));

await rm(out, { recursive: true, force: true });
await mkdir(out, { recursive: true });
const declarations = values.out ? undefined : promisify(execFile)("node_modules/.bin/tsc", ["--emitDeclarationOnly"]);
const schemas = await precompileSchemas();
const { SETTINGS_SCHEMA } = await evaluate('export * from "./src/adapters/settings/settings.schema.ts";');
await Promise.all([
  buildCommands(join(out, "bin"), schemas.asCode, { minify: !values.profile }),
  writeFile(join(out, "settings.schema.json"), `${JSON.stringify(SETTINGS_SCHEMA, null, 2)}\n`),
  values.out ? undefined : buildLibrary(join(out, "lib"), schemas.asText),
  declarations?.catch(({ stdout }) => Promise.reject(new Error(`tsc failed:\n${stdout}`))),
]);
