import fc from "fast-check";
import { expect, it } from "vitest";
import { TOKENS } from "../../../src/app/container/tokens.js";
import { createEmbeddedContainer } from "../../../src/app/library/embedded-container.js";
import { isInside, resolvePath } from "../../../src/domain/paths.js";
import { resolvePlan, withRelativeTargets } from "../../../src/domain/team/plan/plan.js";
import { PLAN_SCHEMA } from "../../../src/ports/plan-schema.js";
import { damaged } from "../../support/seeded.js";
import { mates, task } from "../../support/team.js";

const resolve = (plan) => resolvePlan(withRelativeTargets(plan, "/p/sub", "/p"), "sub");

it("a plan with any value damaged is refused, or has only tasks that can run", async () => {
  const validator = createEmbeddedContainer({ env: {} }).get(TOKENS.Validator);
  const whole = {
    teammates: mates("x", "y"),
    auto_assign: true,
    tasks: [task("a", { target_file: "a", priority: 1 }), task("b", { depends_on: [0] }), task("wire it")],
  };
  async function holds(plan) {
    if ((await validator.violations(PLAN_SCHEMA, plan)).value.length > 0) return;
    const resolved = resolve(plan);
    if (!resolved.ok) return void expect(resolved.error).toMatch(/task|teammate/);
    for (const { index, depends_on, assignee } of resolved.value) {
      expect(depends_on.filter((need) => need === index || !resolved.value[need])).toEqual([]);
      expect(plan.teammates.map(({ name }) => name)).toContain(assignee);
    }
  }
  await fc.assert(fc.asyncProperty(damaged(whole), holds), { seed: 1, numRuns: 500 });
});

it("two targets are accepted only if they are different files inside the project, however they are spelled", () => {
  const parts = fc.array(fc.constantFrom("a", "sub", "p", ".", "..", ""), { minLength: 1, maxLength: 4 });
  const target = fc.tuple(fc.constantFrom("./", "/", "/p/"), parts).map(([start, rest]) => start + rest.join("/"));
  function holds(...targets) {
    const resolved = resolve({
      teammates: mates("x"),
      tasks: targets.map((target_file) => task("t", { target_file })),
    });
    if (!resolved.ok) return void expect(resolved.error).toContain("target_file");
    const meant = targets.map((path) => resolvePath("/p/sub", path));
    expect(resolved.value.map(({ owns }) => `/p/${owns}`)).toEqual(meant);
    expect(new Set(meant.filter((path) => isInside(path, "/p"))).size).toBe(2);
  }
  fc.assert(fc.property(target, target, holds), { seed: 2, numRuns: 2000 });
});
