// Runs before every test file, so that no test can see the developer's home, keys or proxies.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const KEPT = /^(PATH|TMPDIR|CI|NODE_ENV|VITEST.*|TEST_.*)$/;

for (const name of Object.keys(process.env)) {
  if (!KEPT.test(name)) delete process.env[name];
}
const home = realpathSync(mkdtempSync(join(tmpdir(), "indusagi-home-")));
Object.assign(process.env, { HOME: home, LANG: "C.UTF-8" });
afterAll(() => rmSync(home, { recursive: true, force: true }));
