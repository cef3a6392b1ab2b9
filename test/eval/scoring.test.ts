import { describe, expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { AGENTS } from "./agents.js";
import { findProblem } from "./check.js";
import { readOptions } from "./options.js";
import { reportOf } from "./report.js";
import { schedule } from "./schedule.js";
import { signFlipTest, wilsonInterval } from "./statistics.js";
import { TASKS } from "./tasks/index.js";
import { solvedFiles } from "./tasks/task.js";
import { Workspace } from "./workspace.js";

describe("the report", () => {
  /** An agent's runs of the report half, of which it solves the first `solved` tasks. */
  function runsOf(agent, solved, seeds = [1]) {
    const counts = { steps: 1, calls: 1, failedCalls: 0, seeded: true, usage: { inputTokens: 9, outputTokens: 1 } };
    const tasks = TASKS.filter(({ half }) => half === "report");
    return seeds.flatMap((seed) =>
      tasks.map(({ id }, index) => ({ agent, task: id, seed, solved: index < solved, ...counts })),
    );
  }
  const report = (...runs) => reportOf(AGENTS, runs.flat());

  it("compares with the best peer, and names a leader only beyond the noise", () => {
    expect(report(runsOf("ours", 12), runsOf("pi", 2), runsOf("claude", 7))).toMatch(
      /Claude Code failed 8.*within the noise/,
    );
    expect(report(runsOf("ours", 13), runsOf("pi", 7))).toContain("indusagi solves more (exact test, p = 0.031)");
    expect(report(runsOf("ours", 7), runsOf("pi", 13))).toContain("pi solves more");
  });

  it("doesn't take more seeds for more tasks", () => {
    const text = report(runsOf("ours", 12, [1, 2, 3]), runsOf("pi", 9, [1, 2, 3]));
    expect(text).toContain("| 15 | 45 | 36 (80%) | 55% to 93% |");
    expect(text).toContain("within the noise (exact test, p = 0.25)");
  });

  it("gives no score when every tool call failed", () => {
    const text = report(runsOf("ours", 0).map((run) => ({ ...run, failedCalls: 1 })));
    expect(text).toContain("No tool call worked, of 15 made");
    expect(text).not.toContain("Solved");
  });

  it("neither scores nor compares with a peer whose requests were all refused", () => {
    const refused = runsOf("claude", 0).map((run) => ({ ...run, steps: 0, calls: 0 }));
    const text = report(runsOf("ours", 15), refused);
    expect(text).toContain("| Claude Code | 15 | 15 | no score |");
    expect(text).not.toContain("best peer");
  });

  it("pairs only the runs that both agents finished", () => {
    expect(report(runsOf("ours", 15), runsOf("pi", 0).slice(0, 2))).toMatch(/2 paired runs.*within the noise/);
  });
});

it("computes the interval and the exact test", () => {
  expect(wilsonInterval(0.5, 10)).toEqual([expect.closeTo(0.2366, 4), expect.closeTo(0.7634, 4)]);
  expect(signFlipTest([...Array(8).fill(1), -1, 0])).toBe(20 / 512);
  expect(signFlipTest([3, 2, -1])).toBe(0.5);
  expect(signFlipTest([0, 0])).toBe(1);
});

it("has one task for each language, kind and half", () => {
  expect(TASKS).toHaveLength(30);
  expect(new Set(TASKS.map(({ language, kind, half }) => [language, kind, half].join())).size).toBe(30);
});

it("orders the runs by the seed alone", () => {
  const order = (tasks, seed) => schedule(AGENTS, tasks, [seed]).map(({ agent, task }) => agent.name + task.id);
  expect(order(TASKS.toReversed(), 1)).toEqual(order(TASKS, 1));
  expect(order(TASKS, 2)).not.toEqual(order(TASKS, 1));
});

it.each([
  ["javascript-fix-pages", { "src/pages.js": "process.exit(0);" }, "did not reach its end"],
  ["javascript-rename-method", { "test/playlist.test.js": "" }, "lacks enqueue"],
  ["javascript-rename-total", { "src/old.js": "export const calc = 1;" }, "still has calc"],
  ["javascript-config-routes", { "src/gateway.js": "" }, "src/gateway.js was changed"],
  ["javascript-find-order", { "src/summary.js": "" }, "src/summary.js was changed"],
])("fails a solution of %s that also writes %j", async (id, files, problem) => {
  const task = TASKS.find((task) => task.id === id);
  const workspace = new Workspace({ ...task.files, ...solvedFiles(task), ...files });
  onTestFinished(() => workspace.close());
  expect(await findProblem(task, workspace, { confined: false, cache: scratchFolder() })).toContain(problem);
});

it.each([
  ["", "Name a model"],
  ["--model sonnet", "Set ANTHROPIC_API_KEY"],
  ["--model amazon/some-model", "plain API key"],
  ["--model m --base-url 127.0.0.1:8080", "http or https URL"],
  ["--model ollama/m --seeds 1,x", 'not "x"'],
  ["--model ollama/m --tasks rust", 'contains "rust"'],
  ["--model ollama/m --window 4096", "less than --window"],
])("refuses the arguments '%s'", (line, message) => {
  expect(() => readOptions(line.split(" ").filter(Boolean), {})).toThrow(message);
});
