import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { call } from "../../support/agent.js";
import { scratchFolder } from "../../support/scratch.js";
import { DONE, mates, research, run, statuses, task, testTeam } from "../../support/team.js";

const teammates = mates("x", "y");
const reports = (status, reason) => call("report_outcome", { status, reason });

describe("a task is not completed", () => {
  it("if its teammate only talks, whose words are then shown", async () => {
    const team = testTeam({ a: [{ text: "I could not do this" }, { text: "Which database?" }] });
    const report = await team.run({ teammates, verify: "true", tasks: [task("a"), task("b", { depends_on: [0] })] });
    expect(statuses(report)).toEqual(["failed", "skipped"]);
    expect(report.tasks[0].reason).toBe("It changed no file. Its teammate said: I could not do this\nWhich database?");
    expect(report.tasks[0].checked).toBe(false);
  });

  it("if it leaves its target unwritten", async () => {
    const team = testTeam({ a: [run("touch other")] });
    const { tasks } = await team.run({ teammates, tasks: [task("a", { target_file: "wanted" })] });
    expect(tasks[0]).toMatchObject({
      reason: expect.stringContaining("left wanted unwritten"),
      patch: expect.any(String),
    });
    expect(team.exists("other")).toBe(false);
  });

  it("if its teammate is blocked, whose part of the work is kept", async () => {
    const team = testTeam({ a: [run("echo half > f"), reports("blocked", "I need the API key")] });
    const { tasks } = await team.run({ teammates, tasks: [task("a")] });
    expect(tasks[0]).toMatchObject({ status: "failed", blocked: true, reason: expect.stringContaining("the API key") });
    expect([team.exists("f"), readFileSync(tasks[0].patch, "utf8")]).toEqual([false, expect.stringContaining("+half")]);
  });
});

describe("a task that changes nothing is completed", () => {
  it("if its teammate says that nothing needed doing, and its own check agrees", async () => {
    const replies = [reports("nothing_to_do", "it is there")];
    const team = testTeam({ a: replies, b: replies }, { files: { f: "" } });
    const report = await team.run({
      teammates,
      tasks: [task("a", { verify: "cat f" }), task("b", { verify: "cat g" })],
    });
    expect(report.tasks).toMatchObject([{ status: "completed", checked: true, files: [] }, { status: "failed" }]);
  });

  it("if it is research, which reads the project itself and can't write it", async () => {
    const steps = [call("read_file", { path: "f" }), call("write_file", { path: "g", content: "" }), run("touch g")];
    const team = testTeam({ a: steps }, { files: { f: "the facts" } });
    expect((await team.run({ teammates, tasks: [research("a")] })).status).toBe("completed");
    expect(team.heardBy("a")).toContain("the facts");
    expect(team.heardBy("a")).toContain(`Working folder: ${team.folder}\\n`);
    expect(team.exists("g")).toBe(false);
  });
});

describe("the plan's check, at the start,", () => {
  it.each([
    ["echo 2 tests broke; false", /fails on the project as it is.*2 tests broke.*expect_failing/s, {}],
    ["npmm test", /can't run.*not found/s, { expect_failing: true }],
  ])("stops the team if it fails: %s", async (verify, reason, more) => {
    const team = testTeam({ a: [run("touch a")] });
    const report = await team.run({ teammates, verify, ...more, tasks: [task("a"), task("b", { depends_on: [0] })] });
    expect(report).toMatchObject({ status: "failed", tasks_completed: 0, reason: expect.stringMatching(reason) });
    expect(team.exists("a")).toBe(false);
  });

  it("goes on gating after one flake, which is reported", async () => {
    const verify = `mkdir ${scratchFolder()}/once && exit 1; [ ! -e bad ]`;
    const team = testTeam({ a: [run("touch good")], b: [run("touch bad")] });
    const report = await team.run({ teammates, verify, tasks: [task("a"), task("b")] });
    expect([statuses(report), report.advice]).toEqual([["completed", "failed"], [expect.stringContaining("is flaky")]]);
  });

  it("is suggested to a lead that gave none", async () => {
    const files = { "package.json": JSON.stringify({ scripts: { test: "node test.js" } }) };
    const report = await testTeam({ a: [run("touch a")] }, { files }).run({ teammates, tasks: [task("a")] });
    expect(report.advice).toEqual([expect.stringContaining("`npm test`")]);
  });
});

describe("the lead's model reviews", () => {
  const files = { "test/a.test.js": 'it("adds", () => { assert(false); });\n' };

  it("work that deletes a test, and sends it back if that is wrong", async () => {
    const a = [run("rm test/a.test.js; touch fix"), DONE, run("git checkout test")];
    const team = testTeam({ a, review: [{ text: "Keep the test." }] }, { files });
    const { tasks } = await team.run({ teammates, tasks: [task("a")] });
    expect(team.heardBy("review")).toContain("-it(");
    expect(team.heardBy("a")).toContain("Keep the test.");
    expect(tasks[0]).toMatchObject({ status: "completed", attempts: 2, files: ["fix"] });
  });

  it.each([
    ["APPROVED", "completed", true],
    ["No.", "failed", false],
  ])("and the report is marked, after %s", async (text, status, approved) => {
    const team = testTeam({ a: [run("rm test/a.test.js")], review: Array(3).fill({ text }) }, { files });
    const { tasks } = await team.run({ teammates, verify: "true", tasks: [task("a")] });
    expect(tasks[0]).toMatchObject({
      status,
      review: { approved, reasons: [expect.stringContaining("test/a.test.js")] },
    });
    expect(team.exists("test/a.test.js")).toBe(!approved);
  });

  it("any task that asks for it, and no other", async () => {
    const team = testTeam({ a: [run("touch a")], b: [run("touch b")], review: [{ text: "APPROVED" }] });
    const { tasks } = await team.run({ teammates, tasks: [task("a", { review: true }), task("b")] });
    expect([tasks[0].review.approved, tasks[1].review, team.requestsOf.review.length]).toEqual([true, undefined, 1]);
  });
});

it("no task changes a protected path, by a tool or by a command", async () => {
  const a = [call("write_file", { path: "spec/new", content: "" }), run("echo x > spec/old; touch a")];
  const team = testTeam({ a }, { files: { "spec/old": "old" } });
  const { tasks } = await team.run({ teammates, protect: ["spec/"], tasks: [task("a")] });
  expect(team.heardBy("a")).toContain("the plan protects spec/new");
  expect([tasks[0].reason, team.read("spec/old")]).toEqual([
    expect.stringContaining("spec/old, which the plan protects"),
    "old",
  ]);
});

it("doesn't point to a kept version of an ignored file that a task deleted", async () => {
  const team = testTeam({ a: [run("rm .env; touch new")] }, { files: { ".gitignore": ".env\n", ".env": "KEY" } });
  const { advice } = await team.run({ teammates, tasks: [task("a")] });
  expect(advice).toEqual(['"a" deleted .env, which git ignores, so yours stays.']);
});
