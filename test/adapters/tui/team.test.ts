import { describe, expect, test } from "vitest";
import { approval, ctrl, edited, KEYS, openView, ran, says } from "../../support/terminal.js";

const team = (event) => ({ kind: "team", team: "coupons", event });
const from = (teammate, task, events) =>
  events.flat().map((event) => team({ kind: "teammate", teammate, task, event }));
const task = (title, assigned_teammate, depends_on = []) => ({
  title,
  assigned_teammate,
  depends_on,
  target_file: null,
});
const TASKS = [
  task("schema", "ana"),
  task("pricing", "ana", [0]),
  task("migration", "bo", [0]),
  task("review", "bo", [1, 2]),
];

async function atWork(options = {}) {
  const tui = openView({ rows: 36, ...options });
  await tui.begin();
  const teammates = ["ana", "bo"].map((name) => ({ name, role: "developer" }));
  const usage = { inputTokens: 1, outputTokens: 1 };
  tui.emit(
    team({
      kind: "planned",
      preview: { goal: "add coupons", teammates, tasks: TASKS, autoAssign: true, verify: "npm test" },
    }),
    team({ kind: "started", resumed: false }),
    team({ kind: "task", task: 0, status: "completed", teammate: "ana", files: ["schema.sql"] }),
    team({ kind: "task", task: 1, status: "working", teammate: "ana" }),
    team({ kind: "task", task: 2, status: "working", teammate: "bo" }),
    from("ana", 1, [says("Reading the prices."), edited("price.js", ["-a", "+b", "+c"])]),
    team({ kind: "check", task: 1, command: "npm test", passed: false, output: "not ok 3 - expired coupon" }),
    from("ana", 1, [
      { kind: "usage", usage, cost: 0.62, contextTokens: 31, contextWindow: 100 },
      ran("node x.js", "")[0],
    ]),
    team({ kind: "note", from: "bo", text: "errors have a code" }),
  );
  await tui.sees("1/4 done");
  return tui;
}

describe("the team view", () => {
  test("one screen joins tasks, agents, activity, checks and cost", async () => {
    await (await atWork()).sees(
      "✓ 1 schema ─┬─▸ ● 2 pricing ana ──┬─▸ ○ 4 review after 2,3",
      /╰─▸ ● 3 migration bo ─╯/,
      /ana +2 pricing +run node x.js .*\+2 -1 +failed +31% +\$0.62/,
      /bo +note: errors have a code/,
      /ana +✓ edit +price.js/,
    );
  });

  test("a very short title doesn't cut its teammate's name", async () => {
    const tui = await atWork();
    const preview = {
      goal: "g",
      teammates: [{ name: "ana", role: "r" }],
      tasks: [task("ui", "ana")],
      autoAssign: true,
    };
    tui.emit(team({ kind: "planned", preview }), team({ kind: "task", task: 0, status: "working", teammate: "ana" }));
    await tui.sees("● 1 ui ana");
  });

  test("at 60 columns it keeps the present action and the cost", async () => {
    await (await atWork({ columns: 60 })).sees(/ana .*run node x.js .*\$0.62/, "after 2,3");
  });

  test("a teammate can be watched, steered and stopped", async () => {
    const tui = await atWork();
    await tui.type(KEYS.tab);
    await tui.sees("Reading the prices.", "not ok 3 - expired coupon", "esc stop ana");
    await tui.type("no negatives", KEYS.enter, "\x1b3", KEYS.escape);
    expect(tui.controls.steer.mock.calls).toEqual([["no negatives", "ana"]]);
    expect(tui.controls.abort.mock.calls).toEqual([["bo"]]);
  });

  test("words for a teammate who isn't working stay in the editor", async () => {
    const tui = await atWork();
    tui.controls.steer.mockReturnValue(false);
    await tui.type(KEYS.tab, "too late", KEYS.enter);
    await tui.sees("› too late", "ana isn't working now");
  });

  test("it says who needs the user, and esc then stops only them", async () => {
    const tui = await atWork();
    tui.emit(approval("npm run migrate", { asker: "bo" }));
    const screen = await tui.sees("! 3 migration", /bo .*needs you: run npm run migrate/, "Needs you: bo");
    expect(screen).not.toContain("tab next agent");
    await tui.type(KEYS.escape);
    expect(tui.controls.abort.mock.calls).toEqual([["bo"]]);
  });

  test("an approval in a teammate's copy names the project, and not the copy's path", async () => {
    const tui = await atWork();
    const folder = "/home/ada/.indusagi/projects/shop-1f/copies/2a/1/work";
    tui.emit(approval(`${folder}/db/up.sql`, { asker: "bo", action: "write", folder }));
    expect(await tui.sees("write  db/up.sql", "in a private copy of /home/ada/shop")).not.toContain("copies");
  });

  test("words for a teammate stay in view until it reads them", async () => {
    const tui = await atWork();
    expect(await tui.type(KEYS.tab, "no negatives", KEYS.enter)).toContain("for ana  no negatives");
    tui.emit(from("ana", 1, [{ kind: "steered", input: "no negatives" }]));
    expect(await tui.sees("› no negatives")).not.toContain("for ana");
  });

  test("a check that fails before any work isn't taken for the team's doing", async () => {
    const tui = openView();
    const preview = { goal: "coupons", teammates: [{ name: "ana" }], tasks: [{ title: "schema", depends_on: [] }] };
    tui.emit(team({ kind: "planned", preview }));
    tui.emit(team({ kind: "started" }));
    tui.emit(team({ kind: "check", command: "npm test", passed: false, output: "" }));
    expect(await tui.sees("Activity")).toContain("check before the work failed · npm test");
  });

  test("a teammate whose task failed isn't called done", async () => {
    const tui = await atWork();
    tui.emit(team({ kind: "task", task: 1, status: "failed", teammate: "ana", reason: "The user stopped it." }));
    await tui.sees(/ana +2 pricing +failed/, "failed · The user stopped it.");
    expect(await tui.type(KEYS.tab)).toContain("› ana isn't working now");
  });

  test("nothing in a paused team looks as if it were running, or finished", async () => {
    const tui = await atWork();
    const statuses = ["completed", "working", "checking", "waiting"];
    const tasks = TASKS.map(({ title }, index) => ({ title, status: statuses[index], files: [] }));
    const totals = { total_tasks: 4, tasks_completed: 1, total_tokens_used: 1, total_cost: 0 };
    tui.emit(team({ kind: "ended", report: { status: "partial", ...totals, tasks } }));
    await tui.sees("■ 2 pricing", "■ 3 migration");
    const board = await tui.type(ctrl("t"));
    expect(board).toMatch(/ana +2 pricing +paused/);
    expect(board).not.toContain("●");
  });

  test("the result returns to the lead's transcript, and the board can be opened again", async () => {
    const tui = await atWork();
    const tasks = TASKS.map(({ title }, index) => ({
      title,
      teammate: "ana",
      checked: true,
      ...(index < 3 ? { status: "completed", files: ["a"] } : { status: "failed", files: [], reason: "tests fail" }),
    }));
    const totals = { total_tasks: 4, tasks_completed: 3, total_tokens_used: 12_000, total_cost: 1.5 };
    tui.emit(team({ kind: "ended", report: { status: "partial", ...totals, tasks } }));
    await tui.sees(
      "checked by npm test",
      "Team partial  3 of 4 tasks · 12k tokens · $1.50",
      "✗ 4 review     ana · tests fail",
    );
    expect(await tui.type(ctrl("t"))).toContain("3/4 done");
  });

  test("no size of terminal breaks it", async () => {
    const tui = await atWork();
    for (const columns of [2, 7, 25, 59, 97, 200]) {
      for (const rows of [1, 4, 7, 11, 50]) {
        tui.resize(columns, rows);
        expect(await tui.type(KEYS.tab)).not.toMatch(/^Co/);
        expect(tui.lines().findLastIndex((line) => line.startsWith("›"))).toBe(rows < 5 ? rows - 1 : rows - 3);
      }
    }
  });
});
