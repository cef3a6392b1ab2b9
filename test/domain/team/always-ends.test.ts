import fc from "fast-check";
import { expect, it } from "vitest";
import { systemClock, systemRandomness } from "../../../src/adapters/base/clock.js";
import { createValidator } from "../../../src/adapters/base/validation/ajv-validator.js";
import { scriptedModel } from "../../../src/adapters/models/scripted/scripted-model.js";
import { assembleAgent } from "../../../src/domain/agent/assemble.js";
import { SecretMask } from "../../../src/domain/permissions/secret-mask.js";
import { fail, ok } from "../../../src/domain/result.js";
import { runPlan } from "../../../src/domain/team/lead/run-plan.js";
import { TeamLead } from "../../../src/domain/team/lead/team-lead.js";

const validator = createValidator();
const idOf = (files) => JSON.stringify(Object.fromEntries(Object.entries(files).sort()));
const differing = (...trees) => {
  const [a, b] = trees.map((tree) => JSON.parse(tree));
  return Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);
};

/** A project whose trees are their own ids, with teammates that append their mark to files, and a journal that can fail. */
function world(specs, pace) {
  const state = { project: idOf({}), records: [], patches: new Map(), startedWith: new Map(), writesLeft: Infinity };
  const snapshots = {
    capture: async () => ok(state.project),
    changes: async (from, to) => ok(differing(from, to).map((path) => ({ path }))),
    patch: async (_from, to) => ok(to),
    retain: async () => ok(),
    discard: async () => {},
    async merge(base, ours, theirs) {
      const conflicts = differing(base, theirs).filter((path) => differing(base, ours).includes(path));
      const taken = differing(base, theirs).filter((path) => !conflicts.includes(path));
      const tree = idOf({
        ...JSON.parse(ours),
        ...Object.fromEntries(taken.map((path) => [path, JSON.parse(theirs)[path]])),
      });
      return ok({ tree, conflicts });
    },
    async apply(from, to) {
      expect([from, to]).toContain(state.project);
      state.project = to;
      return ok({ blockedBy: [] });
    },
  };
  const log = {
    append: async (record) =>
      state.writesLeft-- > 0 ? ok(void state.records.push(structuredClone(record))) : fail("crash"),
    keepPatch: async (task, patch) => ok(`${state.patches.set(task, patch).size}`),
    close: async () => {},
  };
  const store = {
    create: async () => ok(log),
    open: async () => ok({ log, records: state.records }),
    list: async () => [state.records],
  };
  async function execute(order) {
    for (let ticks = pace.next().value; ticks > 0; ticks--) await null;
    const attempt = Number(order.id.at(-1));
    if (order.kind === "check") return { text: "", passed: order.command === "true" };
    const { fails, paths } = specs[order.task];
    const files = JSON.parse(order.tree);
    if (attempt === 1) state.startedWith.set(order.task, order.tree);
    for (const path of [...paths, `own${order.task}`]) {
      if (!files[path]?.includes(`<${order.task}>`)) files[path] = `${files[path] ?? ""}<${order.task}>`;
    }
    return { text: "notes", tree: idOf(files), error: fails ? { kind: fails, message: "failed" } : undefined };
  }
  const connect = async () => ok({ execute, acknowledge: async () => {}, close: async () => {} });
  return {
    state,
    ports: { clock: systemClock, random: systemRandomness, mask: new SecretMask(), store, snapshots, connect },
  };
}

const taskSpec = fc.record({
  needs: fc.array(fc.nat(), { maxLength: 3 }),
  paths: fc.subarray(["p", "q", "r"], { maxLength: 2 }),
  fails: fc.constantFrom(undefined, undefined, undefined, undefined, "model_failed", "turn_budget"),
  verify: fc.constantFrom(undefined, "true", "true", "false"),
  priority: fc.nat(2),
});

it("a team always ends, respects dependencies, and never lands a task twice or loses a change", async () => {
  async function holds(specs, size, maxParallel, auto_assign, crashes, pace) {
    const tasks = specs.map(({ needs, verify, priority }, index) => {
      return {
        title: `t${index}`,
        description: "",
        verify,
        priority,
        depends_on: index > 0 ? needs.map((need) => need % index) : [],
      };
    });
    const plan = {
      teammates: Array.from({ length: size }, (_, index) => ({ name: `m${index}`, role: "" })),
      tasks,
      auto_assign,
    };
    const { state, ports } = world(specs, pace);
    let report;
    for (const writes of [...crashes, Infinity]) {
      if (state.records.at(-1)?.type === "ended") break;
      state.writesLeft = writes;
      const teamLeader = new TeamLead({ ...ports, maxParallel });
      const lead = assembleAgent(
        { ...ports, validator, teamLeader },
        { model: scriptedModel([]), folder: "/p", collection: "all" },
      );
      report = (await runPlan(lead, JSON.parse(JSON.stringify(plan)))).value;
    }

    expect(state.records.at(-1).type).toBe("ended");
    expect(report.tasks_completed + report.tasks_failed + report.tasks_skipped).toBe(tasks.length);
    for (const [index, { status }] of report.tasks.entries()) {
      const mark = `<${index}>`;
      const needsMet = tasks[index].depends_on.every((need) => report.tasks[need].status === "completed");
      expect(status === "skipped").toBe(!needsMet);
      expect(state.project.split(mark).length - 1).toBe(status === "completed" ? specs[index].paths.length + 1 : 0);
      if (status === "failed") expect(state.patches.get(index)).toContain(mark);
      if (status === "completed")
        expect([specs[index].fails, specs[index].verify === "false"]).toEqual([undefined, false]);
      for (const need of needsMet ? tasks[index].depends_on : [])
        expect(state.startedWith.get(index)).toContain(`<${need}>`);
    }
  }
  const few = fc.integer({ min: 1, max: 4 });
  const crashes = fc.array(fc.integer({ min: 1, max: 25 }), { maxLength: 4 });
  const property = fc.asyncProperty(
    fc.array(taskSpec, { minLength: 1, maxLength: 10 }),
    few,
    few,
    fc.boolean(),
    crashes,
    fc.infiniteStream(fc.nat(60)),
    holds,
  );
  await fc.assert(property, { seed: 7, numRuns: 400 });
});
