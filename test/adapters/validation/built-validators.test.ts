import { join } from "node:path";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { precompileSchemas } from "../../../scripts/build/schemas.mjs";
import { isAgentOptions, isExpandedSettings } from "../../../src/app/library/options.schema.js";
import { ROOT, runNode } from "../../library/programs.js";
import { scratchFolder } from "../../support/scratch.js";

let plugins: Awaited<ReturnType<typeof precompileSchemas>>;
beforeAll(async () => {
  plugins = await precompileSchemas();
});

describe.each([
  ["the commands", "asCode"],
  ["the library", "asText"],
])("a validator that is built for %s", (_name, form) => {
  /** Gives what the program prints. ajv's compiler would fail under this flag. */
  async function run(contents) {
    const outfile = join(scratchFolder(), "program.mjs");
    const options = { bundle: true, format: "esm", platform: "node", plugins: [plugins[form]] } as const;
    await build({ stdin: { contents, resolveDir: join(ROOT, "src") }, outfile, ...options });
    const { stdout, stderr } = await runNode(["--disallow-code-generation-from-strings", outfile]);
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  }

  test("is found for a port's schema, without ajv's compiler", async () => {
    const violations = await run(`
      import { createValidator } from "./adapters/base/validation/ajv-validator.js";
      import { PLAN_SCHEMA } from "./ports/plan-schema.js";
      console.log(JSON.stringify((await createValidator().violations(PLAN_SCHEMA, {})).value));
    `);
    expect(violations).toContain("tasks is required");
  });

  test("reports the errors that the source reports, and then forgets them", async () => {
    const wrong = { maxTokens: 0, mode: "root", tools: [{ name: "a b" }], permissions: 1, mcpServers: [{ id: "" }] };
    const errors = await run(`
      import { isAgentOptions, isExpandedSettings } from "./app/library/options.schema.js";
      const errorsOf = (value) => [isAgentOptions, isExpandedSettings].map((is) => (is(value), is.errors));
      console.log(JSON.stringify([errorsOf(${JSON.stringify(wrong)}), errorsOf({})]));
    `);
    expect([isAgentOptions(wrong), isExpandedSettings(wrong)]).toEqual([false, false]);
    expect(errors).toEqual([
      [isAgentOptions.errors, isExpandedSettings.errors],
      [null, null],
    ]);
  });

  test("deletes unknown keys if it is a sanitizer, and refuses a wrong value", async () => {
    const seen = await run(`
      import { ANSWERS } from "./adapters/queue/messages.schema.js";
      const answer = { allow: true, always: true };
      console.log(JSON.stringify([ANSWERS.ask(answer), answer, ANSWERS.news({ messages: [], mode: "root" })]));
    `);
    expect(seen).toEqual([true, { allow: true }, false]);
  });
});
