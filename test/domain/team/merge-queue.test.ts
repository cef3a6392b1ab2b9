import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, nextEvent } from "../../support/agent.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.js";
import { after, DONE, latch, mates, reaches, run, statuses, task, testTeam } from "../../support/team.js";

const TITLES = ["a", "b", "c", "d"];
/** With no sandbox, a command would wait for the check that is held. */
const touching = Object.fromEntries(TITLES.map((path) => [path, [call("write_file", { path, content: "" })]]));
const tasks = TITLES.map((title) => task(title));

/** A plan's check whose starting run lasts until all four tasks are waiting. */
function heldCheck(team, then) {
  const flag = join(scratchFolder(), "open");
  const waiting = TITLES.map((_, index) => reaches(team.agent, index, "checking"));
  void Promise.all(waiting).then(() => appendFileSync(flag, ""));
  return `until [ -e ${flag} ]; do sleep 0.02; done; [ -e a -o -e b -o -e c -o -e d ] || sleep 0.4; ${then}`;
}

describe("the merge queue", () => {
  it("checks all that waits as one batch, while one teammate goes on from task to task", async () => {
    const team = testTeam(touching);
    const report = await team.run({ teammates: mates("x"), verify: heldCheck(team, "true"), tasks });
    expect(report.tasks.map(({ checked, files }) => [checked, ...files])).toEqual(TITLES.map((title) => [true, title]));
    expect(team.teamEvents("check").map((check) => check.tasks)).toEqual([[], [0, 1, 2, 3]]);
  });

  it("halves a batch that fails, and blames only the task that fails twice alone", async () => {
    const team = testTeam(touching);
    const report = await team.run({ teammates: mates("x"), verify: heldCheck(team, "[ ! -e c ]"), tasks });
    expect(statuses(report)).toEqual(["completed", "completed", "failed", "completed"]);
    expect(report.tasks.map(({ attempts }) => attempts)).toEqual([1, 1, 3, 1]);
    expect(team.teamEvents("check").slice(1, 5)).toMatchObject([
      { tasks: [0, 1, 2, 3], passed: false },
      { tasks: [0, 1], passed: true },
      { tasks: [2], passed: false },
      { tasks: [2], passed: false },
    ]);
  });

  it("blames nobody for a flake, and says that the check is flaky", async () => {
    const team = testTeam(touching);
    const verify = heldCheck(team, `! { [ -e d ] && mkdir ${scratchFolder()}/once; }`);
    const report = await team.run({ teammates: mates("x"), verify, tasks });
    expect(report.tasks.map(({ status, attempts }) => [status, attempts])).toEqual(Array(4).fill(["completed", 1]));
    expect([report.tasks[3].flaky, report.advice]).toEqual([true, [expect.stringContaining("is flaky")]]);
  });

  it("lands four tasks that each add a line in one place, and a lost race costs no attempt", async () => {
    const [started, count] = [latch(), { now: 0 }];
    const together = () => (++count.now === 4 ? started.open() : started);
    const resolving = Array(4)
      .fill([run("sed -i '/^[<=>]\\{7\\}/d' log"), DONE])
      .flat();
    const replies = TITLES.map((title) => [title, [after(together, run(`echo ${title} >> log`)), DONE, ...resolving]]);
    const team = testTeam(Object.fromEntries(replies), { files: { log: "start\n" } });
    const report = await team.run({ teammates: mates("w", "x", "y", "z"), verify: "true", tasks });
    expect(report.tasks.map(({ status, attempts }) => [status, attempts])).toEqual(Array(4).fill(["completed", 1]));
    expect(team.read("log").split("\n").sort()).toEqual(["", ...TITLES, "start"]);
  });

  it("runs checks one at a time where they have no ports or temp folder of their own", async () => {
    const team = testTeam(touching);
    const lock = join(scratchFolder(), "lock");
    const own = TITLES.map((title) =>
      task(title, { verify: `mkdir ${lock} && sleep 0.1 && rmdir ${lock} && cat ${title}` }),
    );
    await team.run({ teammates: mates("x"), verify: heldCheck(team, "true"), tasks: own });
    expect(team.teamEvents("check").filter(({ passed }) => !passed)).toEqual([]);
  });

  it("leaves no teammate idle while work is ready", async () => {
    const [started, count] = [latch(), { now: 0 }];
    const together = () => (++count.now === 4 ? started.open() : started);
    const team = testTeam(
      Object.fromEntries(TITLES.map((title) => [`API ${title}`, [after(together, run(`touch ${title}`))]])),
    );
    const teammates = [{ name: "api", role: "API code" }, ...mates("docs", "tests", "ui")];
    const report = await team.run({ teammates, tasks: TITLES.map((title) => task(`API ${title}`)) });
    expect(report.tasks.map(({ teammate }) => teammate)).toEqual(["api", "docs", "tests", "ui"]);
    expect(team.heardBy("API d")).toContain("Your role: API code");
  });
});

describe("the user, meanwhile,", () => {
  it.each([
    ["printf 'ours\\nmine\\n' > f", "completed", "ours\nmine\n"],
    ["printf 'ours\\n2\\n' > f", "failed", "1\nmine\n"],
  ])("edits the next line, which the teammate must keep: %s", async (resolution, status, text) => {
    const folder = scratchFolder({ f: "1\n2\n" });
    const meddle = () => writeFiles(folder, { f: "1\nmine\n" });
    const team = testTeam({ a: [run("printf 'ours\\n2\\n' > f"), after(meddle, DONE), run(resolution)] }, { folder });
    const report = await team.run({ teammates: mates("x"), tasks: [task("a")] });
    expect([statuses(report), team.read("f")]).toEqual([[status], text]);
  });

  it("saves a file during every check, so the task isn't called checked, and the final tree is", async () => {
    const team = testTeam(touching);
    const verify = "true";
    team.agent.subscribe(
      ({ event }) => void (event?.kind === "check" && appendFileSync(join(team.folder, "notes"), "x")),
    );
    const report = await team.run({ teammates: mates("x"), verify, tasks: [task("a")] });
    expect([report.status, report.tasks[0].checked]).toEqual(["completed", false]);
    expect(team.teamEvents("task").at(-1)).toMatchObject({ status: "completed", checked: false });
    expect(team.teamEvents("check").at(-1)).toMatchObject({ tasks: [], passed: true });
  });

  it("breaks the check, which pauses the team and blames no task", async () => {
    const team = testTeam({
      a: [after(() => checked.then(() => writeFiles(team.folder, { bad: "" })), run("touch a"))],
    });
    const checked = nextEvent(team.agent, ({ event }) => event?.kind === "check");
    const report = await team.run({ teammates: mates("x"), verify: "[ ! -e bad ]", tasks: [task("a")] });
    expect(report).toMatchObject({ tasks_failed: 0, reason: expect.stringContaining("fails on the project itself") });
  });
});

describe("a resumed team", () => {
  const plan = { teammates: mates("x"), tasks: [task("a"), task("b", { depends_on: [0] })] };

  async function interrupted() {
    const folder = scratchRepository({ f: "f" });
    git(folder, "branch", "other");
    const stop = () => team.requestsOf.b.length === 1 && team.agent.abort();
    const team = testTeam({ a: [run("echo a >> a")], b: [after(stop, run("touch b"))] }, { folder });
    await team.run(plan);
    return team;
  }

  it.each([
    [["stash", "-u"], /the work of "a" on a is no longer in the project/],
    [["checkout", "-q", "other"], /other is checked out now/],
  ])("stops after git %j, and goes on once that is put right", async (last, reason) => {
    const team = await interrupted();
    const branch = git(team.folder, "branch", "--show-current").trim();
    if (last[0] === "checkout") git(team.folder, "stash", "-u");
    git(team.folder, ...last);
    expect((await team.run(plan)).reason).toMatch(reason);
    expect(team.exists("b")).toBe(false);
    git(team.folder, "checkout", "-q", branch);
    git(team.folder, "stash", "pop");
    expect((await team.run(plan)).status).toBe("completed");
  });

  it("is found by its plan, in whatever order the keys are written", async () => {
    const team = await interrupted();
    const backwards = (value) => Object.fromEntries(Object.entries(value).reverse());
    await team.run(backwards({ ...plan, tasks: plan.tasks.map(backwards) }));
    expect([team.read("a"), team.exists("b")]).toEqual(["a\n", true]);
  });
});
