import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, nextEvent, testAgent } from "../../support/agent.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.js";
import {
  after,
  DONE,
  landed,
  latch,
  mates,
  research,
  run,
  statuses,
  task,
  testTeam,
  withoutNamespaces,
  writeByCommand,
} from "../../support/team.js";

/** For tests that need a workspace to have a path of its own. */
const inPlainCopies = () => ({ env: { PATH: `${withoutNamespaces()}:${process.env.PATH}` } });

describe("a team", () => {
  it("hands each task its dependencies' files and notes, in a folder without git", async () => {
    const team = testTeam({ a: [writeByCommand("a", "1"), { text: "a holds one" }], b: [run("cat a > b")] });
    const report = await team.run({ teammates: mates("x", "y"), tasks: [task("a"), task("b", { depends_on: [0] })] });
    expect(report).toMatchObject({
      status: "completed",
      tasks_completed: 2,
      tasks: [{ files: ["a"], checked: false }, { files: ["b"] }],
    });
    expect(team.read("b")).toBe("1");
    expect(team.heardBy("b")).toMatch(/the user's goal.*- a.*Your role: worker.*Do b.*a holds one/);
    expect(team.requestsOf.b[0].tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(["team_board", "edit_file"]),
    );
  });

  it("skips a failed task's dependents with the reason, and goes on with the rest", async () => {
    const broken = { error: { kind: "fatal", message: "the key was refused" } };
    const team = testTeam({ a: [writeByCommand("half", "x"), broken], d: [() => Promise.reject(new Error("a bug"))] });
    const tasks = [task("a"), task("b", { depends_on: [0] }), task("c", { depends_on: [1] }), task("d"), research("e")];
    const report = await team.run({ teammates: mates("x"), tasks });
    expect([report.status, ...statuses(report)]).toEqual([
      "partial",
      "failed",
      "skipped",
      "skipped",
      "failed",
      "completed",
    ]);
    expect(report.tasks.map(({ reason }) => reason).join("|")).toMatch(
      /refused\|.*"a", which failed.\|.*"b", which was skipped.\|.*a bug\|$/,
    );
    expect(team.exists("half")).toBe(false);
    execFileSync("git", ["apply", report.tasks[0].patch], { cwd: team.folder });
    expect(team.read("half")).toBe("x");
  });

  it("tries the tasks that an outage failed again when resumed, and not those that landed", async () => {
    let isDown = true;
    const unlessDown = () => (isDown ? { error: { kind: "fatal", message: "down" } } : writeByCommand("b", "1"));
    const team = testTeam({ a: [run("echo a >> a")], b: [unlessDown], c: [run("cat a b > c")] });
    const plan = { teammates: mates("x"), tasks: [task("a"), task("b"), task("c", { depends_on: [1] })] };
    expect(await team.run(plan)).toMatchObject({
      tasks_failed: 1,
      tasks_skipped: 1,
      reason: expect.stringContaining("team resume"),
    });
    isDown = false;
    expect([(await team.run(plan)).status, team.read("c")]).toEqual(["completed", "a\n1"]);
  });

  it("runs lower priorities first, and lets anyone free claim a task", async () => {
    const team = testTeam({}, { settings: { team: { maxParallel: 1 } } });
    const tasks = [research("late", { priority: 2 }), research("first"), research("second")];
    const report = await team.run({ teammates: mates("x", "y"), auto_assign: false, tasks });
    expect(Object.keys(team.requestsOf)).toEqual(["first", "second", "late"]);
    expect(report.tasks[0]).toMatchObject({ teammate: "x", notes: "late is done", files: [] });
  });

  it("counts usage once, for each agent and in the lead's conversation", async () => {
    const costing = (inputTokens) => [{ ...DONE, usage: { inputTokens, outputTokens: 0 } }];
    const team = testTeam({ a: costing(100), b: costing(20) });
    const report = await team.run({ teammates: mates("x", "y"), tasks: [research("a"), research("b")] });
    expect([report.total_tokens_used, team.agent.snapshot().usageTotal.inputTokens]).toEqual([120, 120]);
    expect(Object.fromEntries(report.agents.map(({ name, tokens }) => [name, tokens]))).toEqual({ x: 100, y: 20 });
  });

  it("can't spawn teams, and a turn may run only three", async () => {
    const spawn = { name: "spawn_agent_team", input: { teammates: mates("x"), tasks: [research("t")] } };
    const script = ({ messages }) => (messages.length < 5 ? { calls: [spawn, spawn] } : DONE);
    const { agent, results, requests } = testAgent({ script, collection: "all" });
    await agent.submit("go");
    expect(results().map(({ isError }) => isError)).toEqual([false, false, false, true]);
    expect(JSON.stringify(requests)).toContain('no tool named \\"spawn_agent_team\\" is available');
  });
});

describe("isolation", () => {
  it("copies the tree as it stands, and leaves the user's index and branches alone", async () => {
    const folder = scratchRepository({ tracked: "old", ".gitignore": "node_modules/\n" });
    writeFiles(folder, { tracked: "uncommitted", untracked: "new", "node_modules/dep/index.js": "dep" });
    const before = [git(folder, "ls-files", "-s"), git(folder, "for-each-ref")];
    const steps = [
      run(
        "cat tracked untracked node_modules/dep/index.js > seen; echo x >> node_modules/dep/index.js; echo y > tracked; git diff; git checkout -qb mine",
      ),
    ];
    const team = testTeam({ a: steps }, { folder });
    await team.run({ teammates: mates("x"), tasks: [task("a")] });
    expect([team.read("seen"), team.read("node_modules/dep/index.js")]).toEqual(["uncommittednewdep", "dep"]);
    expect(team.heardBy("a")).toMatch(/-uncommitted.*\+y/);
    expect([git(folder, "ls-files", "-s"), git(folder, "for-each-ref")]).toEqual(before);
  });

  it("shows no teammate another's half-finished work, and removes the copies afterwards", async () => {
    const [written, looked] = [latch(), latch()];
    const team = testTeam(
      {
        a: [writeByCommand("half", "x"), after(() => Promise.all([written.open(), looked]), DONE)],
        b: [after(() => written, run("ls; pwd > where")), after(looked.open, DONE)],
      },
      inPlainCopies(),
    );
    await team.run({ teammates: mates("x", "y"), tasks: [task("a"), task("b")] });
    expect(team.heardBy("b")).not.toContain("half");
    expect(existsSync(team.read("where").trim())).toBe(false);
  });

  it("keeps a teammate off another unfinished task's file, and off the user's tree", async () => {
    const folder = scratchFolder();
    const writes = ["b.txt", join(folder, "direct")].map((path) => call("write_file", { path, content: "x" }));
    const team = testTeam(
      { a: [...writes, writeByCommand("b.txt", "sneaked"), DONE, run("rm b.txt; touch a")] },
      { folder, ...inPlainCopies() },
    );
    const report = await team.run({
      teammates: mates("x"),
      tasks: [task("a"), task("b", { target_file: "b.txt", depends_on: [0] })],
    });
    expect(team.heardBy("a")).toMatch(
      /another task owns b.txt.*that is the user's tree.*It changes b.txt, which another/,
    );
    expect([report.tasks[0].attempts, team.exists("b.txt"), team.exists("direct")]).toEqual([2, false, false]);
  });

  it("lands a target that git ignores", async () => {
    const team = testTeam({ a: [writeByCommand("report.log", "x")] }, { files: { ".gitignore": "*.log" } });
    await team.run({ teammates: mates("x"), tasks: [task("a", { target_file: "report.log" })] });
    expect(team.read("report.log")).toBe("x");
  });

  it("lands the rest of a task that edited the user's ignored file, which stays as it is", async () => {
    const editEnv = [call("read_file", { path: ".env" }), call("write_file", { path: ".env", content: "A=2" })];
    const files = { ".gitignore": ".env", ".env": "A=1" };
    const team = testTeam({ a: [...editEnv, writeByCommand("a", "1")] }, { files });
    const report = await team.run({ teammates: mates("x"), tasks: [task("a")] });
    expect(report.tasks).toMatchObject([{ status: "completed", files: ["a"], left_behind: [{ paths: [".env"] }] }]);
    expect(readFileSync(join(report.tasks[0].left_behind[0].folder, ".env"), "utf8")).toBe("A=2");
    expect(report.advice).toEqual([expect.stringContaining('"a" changed .env, which didn\'t land')]);
    expect(team.read(".env")).toBe("A=1");
  });

  it("doesn't let a check pass on the user's own files, to which PATH leads", async () => {
    const folder = scratchFolder({ "bin/check": 'grep -q good "$(dirname "$0")/../state"', state: "good" });
    chmodSync(join(folder, "bin/check"), 0o755);
    const team = testTeam(
      { a: [writeByCommand("state", "bad")] },
      { folder, env: { PATH: `${folder}/bin:${process.env.PATH}` } },
    );
    const report = await team.run({ teammates: mates("x"), verify: "check", tasks: [task("a")] });
    expect([statuses(report), team.read("state")]).toEqual([["failed"], "good"]);
  });

  it("doesn't land a copy's own name where a tool records the folder's, as npm does", async () => {
    const team = testTeam({ a: [run('basename "$PWD" > lock')] });
    await team.run({ teammates: mates("x"), tasks: [task("a")] });
    expect(team.read("lock")).toBe(`${basename(team.folder)}\n`);
  });

  it("gives a teammate no more rights than its lead, and binds it by the hooks", async () => {
    const replies = { a: [call("write_file", { path: "m", content: "x" }), run("touch m")] };
    const hooks = { beforeTool: [{ command: `! grep -q '"agent":"x"'` }] };
    for (const options of [{ mode: "read-only" }, { settings: { hooks } }]) {
      const team = testTeam(replies, options);
      const report = await team.run({ teammates: mates("x"), tasks: [task("a")] });
      expect([report.tasks[0].files, team.exists("m")]).toEqual([[], false]);
    }
  });
});

describe("landing", () => {
  it("sends a conflict back to its teammate, and never lands the markers", async () => {
    const replies = {
      a: [writeByCommand("same", "from a")],
      b: [
        after(() => first, writeByCommand("same", "from b")),
        DONE,
        run("echo >> same"),
        DONE,
        writeByCommand("same", "both"),
      ],
    };
    const team = testTeam(replies, { files: { same: "start" } });
    const first = landed(team.agent, 0);
    const report = await team.run({ teammates: mates("x", "y"), tasks: [task("a"), task("b")] });
    expect([report.status, report.tasks[1].attempts, team.read("same")]).toEqual(["completed", 2, "both"]);
    expect(team.heardBy("b")).toMatch(
      /conflicts with work that landed meanwhile, in same.*still holds conflict markers/,
    );
  });

  it.each([
    ["a binary file", "printf 'a\\0' > f", "printf 'b\\0' > f"],
    ["a deleted file", "echo a > f", "rm f"],
    ["a file in place of a folder", "mkdir d; echo a > d/x", "echo b > d"],
  ])(
    "never takes a conflict in %s for resolved, and keeps the teammate's own version",
    async (_name, first, second) => {
      const team = testTeam({ a: [run(first)], b: [after(() => firstLanded, run(second))] }, { files: { f: "start" } });
      const firstLanded = landed(team.agent, 0);
      const { tasks } = await team.run({ teammates: mates("x", "y"), tasks: [task("a"), task("b")] });
      expect(tasks[1]).toMatchObject({ status: "failed", reason: expect.stringContaining("unresolved") });
      expect(readdirSync(team.folder).join()).not.toContain("~");
      execFileSync("git", ["apply", "--check", tasks[1].patch], { cwd: scratchFolder({ f: "start" }) });
    },
  );

  it("doesn't count a check that passed by rewriting the work", async () => {
    const team = testTeam({ a: [writeByCommand("f", "bad"), DONE, writeByCommand("f", "good")] });
    const { tasks } = await team.run({
      teammates: mates("x"),
      tasks: [task("a", { verify: "printf good > f; touch artefact" })],
    });
    expect([tasks[0].attempts, team.read("f"), team.exists("artefact")]).toEqual([2, "good", false]);
  });

  it("checks again if the project changed while the check ran", async () => {
    const team = testTeam({ a: [writeByCommand("a", "1")] });
    void nextEvent(team.agent, ({ event }) => event?.kind === "check").then(() => writeFiles(team.folder, { b: "1" }));
    const report = await team.run({ teammates: mates("x"), tasks: [task("a", { verify: "[ ! -e b ]" })] });
    expect([report.status, team.exists("a")]).toEqual(["failed", false]);
  });

  it("isn't completed if a later task breaks an earlier one's check", async () => {
    const team = testTeam({ a: [writeByCommand("f", "good")], b: [writeByCommand("f", "bad")] });
    const report = await team.run({
      teammates: mates("x"),
      tasks: [task("a", { verify: "grep good f" }), task("b", { depends_on: [0] })],
    });
    expect(report).toMatchObject({
      status: "partial",
      reason: expect.stringContaining("`grep good f` fails on the final tree"),
    });
  });

  it("lands an ignored file that a file tool created, and never replaces one of the user's", async () => {
    const create = (path) => call("write_file", { path, content: "theirs" });
    const edit = call("edit_file", { path: ".env", old_text: "mine", new_text: "theirs" });
    const team = testTeam(
      { a: [create("build/tool")], b: [run("cp build/tool copied")], c: [edit] },
      { files: { ".gitignore": "build/\n.env", ".env": "mine" } },
    );
    const report = await team.run({
      teammates: mates("x"),
      tasks: [task("a"), task("b", { depends_on: [0] }), task("c")],
    });
    expect([team.read("build/tool"), team.read("copied"), team.read(".env")]).toEqual(["theirs", "theirs", "mine"]);
    expect(report.tasks[2]).toMatchObject({ status: "failed", left_behind: [{ paths: [".env"] }] });
  });

  it("has a teammate clear away a file that is too large to capture", async () => {
    const team = testTeam({ a: [run("truncate -s 600M core; touch f"), DONE, run("rm core")] });
    expect((await team.run({ teammates: mates("x"), tasks: [task("a")] })).tasks[0].files).toEqual(["f"]);
  });

  it("never lets two tasks that break the check only together both land", async () => {
    const team = testTeam({ a: [writeByCommand("a", "1")], b: [writeByCommand("b", "1")] });
    const report = await team.run({
      teammates: mates("x", "y"),
      verify: "! { [ -e a ] && [ -e b ] && echo clash; }",
      tasks: [task("a"), task("b")],
    });
    expect(statuses(report).toSorted()).toEqual(["completed", "failed"]);
    expect([team.exists("a"), team.exists("b")].toSorted()).toEqual([false, true]);
    expect(report.tasks.find(({ status }) => status === "failed")).toMatchObject({
      attempts: 3,
      reason: expect.stringContaining("clash"),
      patch: expect.any(String),
    });
    expect(report.tasks.find(({ status }) => status === "completed").checked).toBe(true);
  });

  it("fails the check of a task that breaks a sibling package in an npm workspace", async () => {
    const folder = scratchRepository({
      ".gitignore": "node_modules\n",
      "packages/lib/index.js": "exports.value = 1",
      "packages/app/test.js": "require('node:assert').equal(require('lib').value, 1)",
    });
    mkdirSync(join(folder, "node_modules"));
    symlinkSync("../packages/lib", join(folder, "node_modules/lib"));
    const team = testTeam({ a: [writeByCommand("packages/lib/index.js", "exports.value = 2")] }, { folder });
    const report = await team.run({ teammates: mates("x"), verify: "node packages/app/test.js", tasks: [task("a")] });
    expect([report.status, team.read("packages/lib/index.js")]).toEqual(["failed", "exports.value = 1"]);
  });

  it.each([
    [["a", "b"], "completed"],
    [["a"], "partial"],
  ])("lets a check that is expected to fail decide only the final status (%j)", async (titles, status) => {
    const team = testTeam({ a: [writeByCommand("a", "1")], b: [writeByCommand("b", "1")] });
    const report = await team.run({
      teammates: mates("x"),
      verify: "cat a b",
      expect_failing: true,
      tasks: titles.map((title) => task(title)),
    });
    expect([report.status, report.tasks_completed, report.tasks[0].checked]).toEqual([status, titles.length, false]);
  });

  it("holds a task to its own check even if it changed nothing", async () => {
    const team = testTeam({ a: [DONE, writeByCommand("a", "1")] });
    const report = await team.run({ teammates: mates("x"), tasks: [task("a", { verify: "cat a" })] });
    expect(report.tasks[0]).toMatchObject({ status: "completed", attempts: 2, checked: true });
  });

  it.each(["while the teammate works", "while the check runs"])(
    "never writes over an edit that the user made %s",
    async (when) => {
      const folder = scratchFolder({ f: "start", other: "start" });
      const meddle = () => writeFiles(folder, { f: "user's", other: "user's" });
      const team = testTeam(
        { a: [writeByCommand("f", "theirs"), after(() => when.endsWith("works") && meddle(), DONE)] },
        { folder },
      );
      void nextEvent(team.agent, ({ event }) => event?.kind === "check").then(meddle);
      const report = await team.run({ teammates: mates("x"), tasks: [task("a", { verify: "true" })] });
      expect([team.read("f"), team.read("other")]).toEqual(["user's", "user's"]);
      expect(report.tasks[0]).toMatchObject({
        status: "failed",
        reason: expect.stringContaining("with the user's edit in f"),
        patch: expect.any(String),
      });
    },
  );

  it("merges with the user's edit to another part of the file", async () => {
    const folder = scratchFolder({ f: "1\n2\n3\n4\n5\n" });
    const meddle = () => writeFiles(folder, { f: "1\n2\n3\n4\nuser\n" });
    const team = testTeam(
      { a: [call("edit_file", { path: "f", old_text: "1", new_text: "mate" }), after(meddle, DONE)] },
      { folder },
    );
    await team.run({ teammates: mates("x"), tasks: [task("a")] });
    expect(team.read("f")).toBe("mate\n2\n3\n4\nuser\n");
  });
});

describe("plan approval", () => {
  const teammates = [{ name: "x", role: "worker", require_plan_approval: true }];
  const create = call("write_file", { path: "f", content: "x" });

  it("allows no write before it, and carries the feedback and the approved plan", async () => {
    const review = [{ text: "Not APPROVED: add tests" }, { text: "APPROVED. Go." }];
    const team = testTeam({ review, a: [create, { text: "plan one" }, { text: "plan two" }, create] });
    const report = await team.run({ teammates, tasks: [task("a")] });
    expect(team.heardBy("a")).toMatch(/read-only.*add tests.*approved this plan:\\nplan two.*Created f/);
    expect([report.status, team.heardBy("review")]).toEqual(["completed", expect.stringContaining("plan two")]);
  });

  it("fails the task after three rejections, with nothing written", async () => {
    const team = testTeam({ review: Array(3).fill({ text: "No." }), a: [run("touch f")] });
    const report = await team.run({ teammates, tasks: [task("a")] });
    expect([report.tasks[0].reason, team.exists("f")]).toEqual([expect.stringContaining("rejected 3 times"), false]);
  });
});

describe("while a team works", () => {
  const two = { teammates: mates("x", "y"), tasks: [task("a"), task("b")] };

  it("a note reaches a running teammate between steps", async () => {
    const posted = latch();
    const team = testTeam({
      a: [call("team_board", { note: "errors are codes" }), after(posted.open, DONE)],
      b: [after(() => posted, call("list_directory"))],
    });
    await team.run(two);
    expect(team.heardBy("b").match(/Board note from x: errors are codes/g)).toHaveLength(1);
    expect(team.heardBy("a")).toMatch(/1\. \[(working|waiting)\] b/);
  });

  it("the user can steer one teammate, even during its last reply, and stop another", async () => {
    const team = testTeam({
      a: [after(() => team.agent.steer("one more thing", "x"), DONE), { text: "did that too" }],
      b: [writeByCommand("half", "x"), after(() => team.agent.abort("y"), DONE)],
    });
    const report = await team.run({ ...two, tasks: [research("a"), task("b")] });
    expect(report.tasks).toMatchObject([
      { notes: "did that too" },
      { status: "failed", reason: "The user stopped it.", patch: expect.any(String) },
    ]);
    expect(team.agent.steer("too late", "x")).toBe(false);
  });

  it("a hook that refuses a prompt also refuses it as steering for a teammate", async () => {
    const steer = () => ["my secret", "one more thing"].map((text) => team.agent.steer(text, "x"));
    const settings = { hooks: { promptSubmit: [{ command: "! grep -q secret" }] } };
    const team = testTeam({ a: [after(steer, DONE), { text: "did that too" }] }, { settings });
    await team.run({ ...two, tasks: [research("a")] });
    expect(team.heardBy("a").match(/my secret|one more thing/g)).toEqual(["one more thing"]);
    expect(team.eventsOf("notice")).toMatchObject([{ text: expect.stringContaining("was not sent") }]);
  });

  it("approvals share one queue and name the asker; with nobody there they are refused at once", async () => {
    const replies = Object.fromEntries(["a", "b"].map((path) => [path, [call("write_file", { path, content: "x" })]]));
    const team = testTeam(replies, { mode: "ask" });
    const onEvent = ({ kind, id, request }) =>
      void (kind === "approval_requested" && team.agent.approve(id, { allow: request.asker === "x" }));
    await team.run(two, { approvals: true, onEvent });
    expect(team.events.flatMap(({ kind }) => /^approval_(.*)/.exec(kind)?.[1] ?? [])).toEqual([
      "requested",
      "settled",
      "requested",
      "settled",
    ]);
    expect([team.exists("a"), team.exists("b")]).toEqual([true, false]);
    expect((await testTeam(replies, { mode: "ask" }).run(two)).tasks.map(({ files }) => files)).toEqual([[], []]);
  });

  it("abort reaches every process, and the same plan goes on from the last stored step", async () => {
    const log = join(scratchFolder(), "log");
    const team = testTeam({
      a: [run(`echo a >> ${log}; touch a`)],
      b: [run(`echo b >> ${log}; touch b`), after(() => first, run("echo up; sleep 600"))],
    });
    const first = landed(team.agent, 0);
    void nextEvent(team.agent, ({ event }) => event?.event?.delta === "up\n").then(() => team.agent.abort());
    expect(await team.run(two)).toMatchObject({
      status: "partial",
      reason: expect.stringContaining("indusagi team resume"),
    });
    expect((await team.run(two)).status).toBe("completed");
    expect([team.exists("a"), team.exists("b"), execFileSync("sort", [log], { encoding: "utf8" })]).toEqual([
      true,
      true,
      "a\nb\n",
    ]);
  });

  it("a teammate whose copy was lost is told to redo its changes", async () => {
    const team = testTeam(
      { a: [run("pwd"), after(() => team.requestsOf.a.length === 2 && team.agent.abort(), DONE)] },
      inPlainCopies(),
    );
    const plan = { teammates: mates("x"), tasks: [task("a")] };
    await team.run(plan);
    rmSync(/(\/[^"]*\/copies)\//.exec(team.requestsOf.a[1].messages[2].blocks[0].output)[1], { recursive: true });
    await team.run(plan);
    expect(team.heardBy("a")).toContain("Your copy of the project was lost");
  });

  it("one cost cap covers everyone, and pauses the team", async () => {
    const dollar = { ...call("list_directory"), usage: { inputTokens: 1000, outputTokens: 0 } };
    const card = { price: { input: 1000, output: 0 } };
    const team = testTeam({ a: Array(20).fill(dollar), b: Array(20).fill(dollar) }, { card, maxCost: 5 });
    const report = await team.run(two);
    expect([report.total_cost, report.tasks_failed, report.reason]).toEqual([
      5,
      0,
      expect.stringContaining("cost cap"),
    ]);
  });
});
