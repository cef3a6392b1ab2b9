import fc from "fast-check";
import { expect, it } from "vitest";
import { systemClock, systemRandomness } from "../../../src/adapters/base/clock.js";
import { createValidator } from "../../../src/adapters/base/validation/ajv-validator.js";
import { scriptedModel } from "../../../src/adapters/models/scripted/scripted-model.js";
import { assembleAgent } from "../../../src/domain/agent/assemble.js";
import { SecretMask } from "../../../src/domain/permissions/secret-mask.js";
import { fail, ok } from "../../../src/domain/result.js";
import { runPlan } from "../../../src/domain/team/lead/run-plan.js";
import { TeamLead } from "../../../src/domain/team/on-demand.js";

const validator = createValidator();
const idOf = (files) => JSON.stringify(Object.fromEntries(Object.entries(files).sort()));
const differing = (...trees) => {
  const [a, b] = trees.map((tree) => JSON.parse(tree));
  return Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);
};

/** The plan's check fails on a tree that holds the mark of a task that breaks it. */
const isSound = (tree, specs) => specs.every(({ breaks }, index) => !breaks || !tree.includes(`<${index}>`));

/** A project whose trees are their own ids, with teammates that append their mark to files, and a journal that can fail. */
function world(specs, pace) {
  const state = { project: idOf({}), records: [], patches: new Map(), startedWith: new Map(), writesLeft: Infinity };
  const [passed, flaked] = [new Set(), new Set()];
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
      expect(from === to || passed.has(to)).toBe(true);
      state.project = to;
      return ok({ blockedBy: [] });
    },
  };
  const log = {
    append: async (record) =>
      state.writesLeft-- > 0 ? ok(void state.records.push(structuredClone(record))) : fail("crash"),
    keepPatch: async (name, patch) => ok(state.patches.set(name, patch) && name),
    close: async () => {},
  };
  const store = {
    create: async () => ok(log),
    open: async () => ok({ log, records: state.records }),
    list: async () => [state.records],
  };
  function check({ command, tree }) {
    if (command !== "plan") return command === "true";
    const isFlake = !flaked.has(tree) && pace.next().value % 4 === 0;
    if (isFlake) flaked.add(tree);
    if (!isFlake && isSound(tree, specs)) passed.add(tree);
    return !isFlake && isSound(tree, specs);
  }
  async function execute(order) {
    for (let ticks = pace.next().value; ticks > 0; ticks--) await null;
    if (order.kind === "check") return { text: "", passed: check(order) };
    const { fails, paths } = specs[order.task];
    const files = JSON.parse(order.tree);
    if (!state.startedWith.has(order.task)) state.startedWith.set(order.task, order.tree);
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
  breaks: fc.constantFrom(false, false, false, false, true),
  candidates: fc.constantFrom(undefined, undefined, undefined, 2),
});

it("a team always ends, respects dependencies, writes only trees that passed, and never lands a task twice or loses a change", async () => {
  async function holds(specs, size, maxParallel, auto_assign, crashes, pace) {
    const tasks = specs.map(({ needs, verify, priority, candidates }, index) => {
      return {
        title: `t${index}`,
        description: "",
        verify,
        priority,
        candidates,
        depends_on: index > 0 ? needs.map((need) => need % index) : [],
      };
    });
    const plan = {
      teammates: Array.from({ length: size }, (_, index) => ({ name: `m${index}`, role: "" })),
      tasks,
      auto_assign,
      verify: "plan",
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
    for (const [index, { status, patch, candidates, checked }] of report.tasks.entries()) {
      const mark = `<${index}>`;
      const needsMet = tasks[index].depends_on.every((need) => report.tasks[need].status === "completed");
      expect(status === "skipped").toBe(!needsMet);
      expect(state.project.split(mark).length - 1).toBe(status === "completed" ? specs[index].paths.length + 1 : 0);
      const { fails, verify, breaks } = specs[index];
      if (needsMet) expect(status === "completed").toBe(!fails && !breaks && verify !== "false");
      if (status === "failed") expect(state.patches.get(patch ?? candidates[0].patch)).toContain(mark);
      expect(checked).toBe(status === "completed");
      for (const need of needsMet ? tasks[index].depends_on : [])
        expect(state.startedWith.get(index)).toContain(`<${need}>`);
    }
  }
  const few = fc.integer({ min: 1, max: 4 });
  const crashes = fc.array(fc.integer({ min: 1, max: 40 }), { maxLength: 4 });
  const property = fc.asyncProperty(
    fc.array(taskSpec, { minLength: 1, maxLength: 10 }),
    few,
    few,
    fc.boolean(),
    crashes,
    fc.infiniteStream(fc.nat(60)),
    holds,
  );
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.TEST_RUNS ?? 400) });
});
