import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const LIBRARY = join(import.meta.dirname, "../../../dist/lib");

test("the built library checks options, settings, tools and records without ajv's compiler", () => {
  const modules = readdirSync(LIBRARY, { recursive: true }).filter((name) => /(\.schema|precompiled)\.js$/.test(name));
  const program = `
    import { createRequire } from "node:module";
    for (const name of ${JSON.stringify([...modules, "app/index.js"])}) await import("./" + name);
    const { createValidator } = await import("./adapters/base/validation/ajv-validator.js");
    const { PLAN_SCHEMA } = await import("./ports/plan-schema.js");
    const { value } = await createValidator().violations(PLAN_SCHEMA, {});
    const loaded = Object.keys(createRequire(process.cwd() + "/").cache).filter((path) => path.includes("/ajv/"));
    console.log(JSON.stringify({ violations: value, loaded }));
  `;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd: LIBRARY });
  const { violations, loaded } = JSON.parse(output.toString());
  expect(violations).toContain("tasks is required");
  expect(loaded).toEqual([]);
});

test("a built sanitizer deletes unknown keys, and refuses a wrong value", async () => {
  const { ANSWERS } = await import(join(LIBRARY, "adapters/queue/messages.schema.js"));
  const answer = { allow: true, always: true };
  expect(ANSWERS.ask(answer)).toBe(true);
  expect(answer).toEqual({ allow: true });
  expect(ANSWERS.news({ messages: [], mode: "root" })).toBe(false);
});
