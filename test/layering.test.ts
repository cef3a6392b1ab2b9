import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchRepository } from "./support/scratch.js";

const ROOT = join(import.meta.dirname, "..");

it.each([
  ["src/ports/a.ts", 'export { x } from "../domain/x.js";', 1],
  ["src/domain/team/a.ts", 'export { x } from "node:fs";', 1],
  ["src/domain/team/a.ts", 'export { x } from "../../adapters/git/x.js";', 1],
  ["src/domain/team/a.ts", 'export const x = await import("ajv");', 1],
  ["src/domain/a.ts", "export const x = process.cwd();", 1],
  ["src/adapters/git/a.ts", 'export { x } from "../../app/run.js";', 1],
  ["src/adapters/git/a.ts", 'export { x } from "inversify";', 1],
  ["src/domain/team/a.ts", 'export { x } from "../../ports/x.js";', 0],
])("the linter judges %s holding `%s` with exit code %i", (path, code, status) => {
  const cwd = scratchRepository({
    "biome.json": readFileSync(join(ROOT, "biome.json")),
    ".gitignore": "",
    [path]: code,
  });
  const linted = spawnSync(join(ROOT, "node_modules/.bin/biome"), ["lint", "src"], { cwd, encoding: "utf8" });
  expect([linted.status, /noRestricted/.test(linted.stderr)]).toEqual([status, status === 1]);
});
