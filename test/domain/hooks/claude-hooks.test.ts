import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readClaudeHooks } from "../../../src/adapters/settings/claude-hooks.js";
import { call, runCalls, testAgent } from "../../support/agent.js";
import { parseJsonLines } from "../../support/json-lines.js";

const write = ["write_file", { path: "a.txt", content: "x" }];
const group = (command, matcher?) => [{ matcher, hooks: [{ type: "command", command }] }];
const hooked = (written) => ({ settings: { hooks: readClaudeHooks(written).hooks } });
const reply = (json) => `echo noise >&2; echo '${JSON.stringify(json)}'`;
const decides = (permissionDecision) =>
  reply({ hookSpecificOutput: { permissionDecision, permissionDecisionReason: "why" } });

describe("a hook that was written for Claude Code", () => {
  it("gets that program's names and fields, for the tools that its matcher names", async () => {
    const log = 'cat >> "$CLAUDE_PROJECT_DIR/log"; echo >> log # a comment';
    const edit = ["edit_file", { path: "a.txt", old_text: "x", new_text: "y" }];
    const calls = [write, edit, ["run_command", { command: "echo hi" }], ["list_directory", {}]];
    const { read, folder } = await runCalls(
      calls,
      hooked({ PreToolUse: group(log, "MultiEdit|Write"), PostToolUse: group(log, "^Ba.*") }),
    );
    const file_path = join(folder, "a.txt");
    expect(parseJsonLines(read("log"))).toMatchObject([
      { hook_event_name: "PreToolUse", cwd: folder, tool_name: "Write", tool_input: { file_path, content: "x" } },
      { tool_name: "Edit", tool_input: { file_path, old_string: "x", new_string: "y" } },
      { hook_event_name: "PostToolUse", tool_name: "Bash", tool_response: { stdout: expect.stringContaining("hi") } },
    ]);
  });

  it.each([
    ["exit code 2", "echo why >&2; exit 2", false, /why/],
    ["a denial", decides("deny"), false, /why/],
    ["the older form of one", reply({ decision: "block", reason: "why" }), false, /why/],
    ["a question that nobody answers", decides("ask"), false, /why/],
    ["another exit code", "exit 1", true, /^Created/],
    ["added context", reply({ hookSpecificOutput: { additionalContext: "mind this" } }), true, /mind this/],
  ])("is obeyed on %s", async (_name, command, isWritten, output) => {
    const { results, exists } = await runCalls([write], hooked({ PreToolUse: group(command) }));
    expect([exists("a.txt"), results[0].output]).toEqual([isWritten, expect.stringMatching(output)]);
  });

  describe("that gives another input", () => {
    const rewriting = (updatedInput) => hooked({ PreToolUse: group(reply({ hookSpecificOutput: { updatedInput } })) });
    const touch = ["run_command", { command: "touch first" }];

    it("has that run in place of the model's, and the model is told", async () => {
      const { results, exists } = await runCalls([touch], rewriting({ command: "touch second", description: "d" }));
      expect([exists("first"), exists("second")]).toEqual([false, true]);
      expect(results[0].output).toMatch(/A hook changed.*touch second/);
    });

    it("may use that program's field names, and leave fields out", async () => {
      const { exists, read } = await runCalls([write], rewriting({ file_path: "b.txt" }));
      expect([exists("a.txt"), read("b.txt")]).toEqual([false, "x"]);
    });

    it.each([
      ["the schema", { content: { not: "text" } }, /invalid input/],
      ["the gate", { file_path: "b.lock" }, /Refused/],
    ])("is still held to %s", async (_name, input, refusal) => {
      const settings = { ...rewriting(input).settings, permissions: { deny: ["Edit(*.lock)"] } };
      const { results, exists } = await runCalls([write], { settings });
      expect(results[0]).toMatchObject({ isError: true, output: expect.stringMatching(refusal) });
      expect([exists("a.txt"), exists("b.lock")]).toEqual([false, false]);
    });
  });

  it("runs only for the calls that fit its `if`", async () => {
    const guard = (rule) => ({ type: "command", command: "exit 2", if: rule });
    const commands = ["touch kept", "true && rm kept", "$(echo rm) kept"].map((command) => [
      "run_command",
      { command },
    ]);
    const { results, exists } = await runCalls(
      [...commands, write, ["write_file", { path: "a.lock", content: "x" }]],
      hooked({ PreToolUse: [{ hooks: [guard("Bash(rm *)"), guard("Edit(*.lock)")] }] }),
    );
    expect(results.map(({ output }) => output.includes("objects"))).toEqual([false, true, true, false, true]);
    expect(exists("kept")).toBe(true);
  });

  it("gets its `args` as they are, with the project filled in", async () => {
    const hook = { type: "command", command: "touch", args: [`\${CLAUDE_PROJECT_DIR}/it's $one`] };
    const { exists } = await runCalls([write], hooked({ PreToolUse: [{ hooks: [hook] }] }));
    expect(exists("it's $one")).toBe(true);
  });

  it("can end the run", async () => {
    const hooks = hooked({ PreToolUse: group(reply({ continue: false, stopReason: "enough" })) });
    const { agent, exists } = testAgent({ script: [call(...write)], ...hooks });
    expect([(await agent.submit("go")).error.message, exists("a.txt")]).toEqual(["enough", false]);
  });

  it("at the end is told whether it has already objected", async () => {
    const command = `grep -q '"stop_hook_active":true' || { echo run the tests >&2; exit 2; }`;
    const { agent, requests } = testAgent({
      script: [{ text: "a" }, { text: "b" }],
      ...hooked({ Stop: group(command) }),
    });
    expect((await agent.submit("go")).answer).toBe("b");
    expect(JSON.stringify(requests[1].messages)).toContain("run the tests");
  });

  it("is named if it can't be run", () => {
    const { hooks, unused } = readClaudeHooks({
      PreCompact: group("a"),
      PreToolUse: group("b", "("),
      SessionStart: group("c", "compact"),
      Stop: [{ hooks: [{ type: "prompt", prompt: "Done?" }] }],
    });
    expect([hooks, unused.length]).toEqual([undefined, 4]);
  });
});

describe.each([
  [
    "our format",
    { sessionStart: [{ command: "echo at-start" }], promptSubmit: [{ command: "! grep -q secret && echo each-time" }] },
  ],
  [
    "Claude Code's",
    readClaudeHooks({
      SessionStart: group("echo at-start", "startup"),
      UserPromptSubmit: group("grep -q secret && exit 2; echo each-time"),
    }).hooks,
  ],
])("hooks around prompts, in %s,", (_name, hooks) => {
  it("add context, and keep a refused prompt out of the history", async () => {
    const { agent, requests } = testAgent({ script: () => ({ text: "ok" }), settings: { hooks } });
    expect((await agent.submit("my secret")).error.message).toContain("the prompt was not sent");
    await agent.submit("one");
    await agent.submit("two");
    const said = JSON.stringify(requests.at(-1).messages).match(/my secret|at-start|each-time/g);
    expect(said).toEqual(["at-start", "each-time", "each-time"]);
  });

  it.each([
    ["my secret", 1],
    ["more", 2],
  ])("judge the steering %j, which comes with the answer", async (steering, requestCount) => {
    const script = () => {
      if (requests.length === 1) agent.steer(steering);
      return { text: "ok" };
    };
    const { agent, requests, eventsOf } = testAgent({ script, settings: { hooks } });
    expect((await agent.submit("one")).answer).toBe("ok");
    expect(requests).toHaveLength(requestCount);
    expect(JSON.stringify(agent.snapshot().messages).match(/my secret|each-time/g)).toHaveLength(requestCount);
    expect(eventsOf("notice")).toHaveLength(2 - requestCount);
  });

  it("judge a side question, which doesn't use up the opening context", async () => {
    const { agent, requests } = testAgent({ script: () => ({ text: "ok" }), settings: { hooks } });
    expect([(await agent.askAside("my secret")).ok, (await agent.askAside("why?")).ok]).toEqual([false, true]);
    await agent.submit("one");
    expect(JSON.stringify(requests).match(/my secret|at-start/g)).toEqual(["at-start"]);
  });
});

it("a notify hook hears of an approval and of the end, if someone attends", async () => {
  const settings = { hooks: { notify: [{ command: 'echo "$(cat)" >> heard' }] } };
  const { agent, home } = testAgent({
    script: [{ text: "unattended" }, call(...write), { text: "done" }],
    mode: "ask",
    settings,
  });
  await agent.submit("first");
  const onEvent = (event) => void (event.kind === "approval_requested" && agent.approve(event.id, { allow: true }));
  await agent.submit("go", { approvals: true, onEvent });
  const file = join(home, "heard");
  const heard = () =>
    existsSync(file)
      ? readFileSync(file, "utf8")
          .match(/"message":"\w+/g)
          ?.sort()
      : [];
  await expect.poll(heard, { timeout: 20_000 }).toEqual(['"message":"Approval', '"message":"done']);
});
