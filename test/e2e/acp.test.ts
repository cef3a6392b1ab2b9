import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { received, stub } from "../adapters/mcp/servers.js";
import { runCli } from "../support/cli.js";
import { eventually, isRunning } from "../support/processes.js";
import { scratchFolder, scratchRepository } from "../support/scratch.js";
import { choose, startEditor } from "./acp-editor.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ASK = ["--permissions", "ask"];
const PLAN = { teammates: [{ name: "ana", role: "writer" }], tasks: [{ title: "Write", description: "it" }] };
const DONE = { text: "done" };
const REFUSAL = {
  raw: [
    {
      type: "message_start",
      message: { role: "assistant", content: [], usage: { input_tokens: 9, output_tokens: 0 } },
    },
    { type: "message_delta", delta: { stop_reason: "refusal" }, usage: { output_tokens: 0 } },
    { type: "message_stop" },
  ],
};
const calling = (name, input) => ({ calls: [{ name, input }] });
const writing = (path) => calling("write_file", { path, content: "new\n" });

describe("a turn", () => {
  it("streams, shows the diff before it is approved, and keeps the plan and usage", async () => {
    const editor = await startEditor(
      [
        { thinking: "hm", ...calling("update_task_list", { items: [{ title: "Edit", status: "blocked" }] }) },
        calling("edit_file", { path: "a b.txt", old_text: "two", new_text: "Ω" }),
        { text: "all done", deltas: 3 },
      ],
      { args: ASK },
    );
    const session = await editor.open(scratchFolder({ "a b.txt": "one\ntwo\n" }));
    const path = join(session.cwd, "a b.txt");
    const diff = { type: "diff", path, oldText: "one\ntwo\n", newText: "one\nΩ\n" };

    expect(await session.prompt("go")).toBe("end_turn");
    const edit = session.calls()[1];
    expect(edit).toMatchObject({ kind: "edit", status: "completed", locations: [{ path }], content: [diff] });
    expect(editor.questions).toMatchObject([{ toolCall: { toolCallId: edit.toolCallId, content: [{}, diff] } }]);
    expect(readFileSync(path, "utf8")).toBe("one\nΩ\n");
    expect([session.said("agent_thought_chunk"), session.said()]).toEqual(["hm", "all done"]);
    expect(session.updates("plan")).toMatchObject([{ entries: [{ content: "Edit (blocked)", status: "pending" }] }]);
    expect(session.updates("usage_update").at(-1).cost.amount).toBeGreaterThan(0);

    const { code, stdout, stderr } = await editor.quit();
    expect([code, stderr]).toEqual([0, ""]);
    for (const line of stdout.trimEnd().split("\n")) expect(JSON.parse(line).jsonrpc).toBe("2.0");
  });

  it.each([
    ["once", 2, true],
    ["always", 1, true],
    ["reject", 2, false],
    ["an option that was never offered", 2, false],
  ])("obeys the answer: %s", async (option, asked, written) => {
    const script = [writing("a"), calling("write_file", { path: "a", content: "newer" }), DONE];
    const editor = await startEditor(script, { args: ASK, answer: () => choose(option) });
    const session = await editor.open();
    await session.prompt("go");
    expect([editor.questions.length, existsSync(join(session.cwd, "a"))]).toEqual([asked, written]);
  });

  it.each([
    ["edits", ["a", "b"].map((path) => calling("write_file", { path, content: "" }))],
    ["rules", ["a", "b"].map((path) => calling("run_command", { command: `touch ${path}` }))],
  ])("offers %s, after which the like asks no more", async (option, calls) => {
    const editor = await startEditor([...calls, DONE], { args: ASK, answer: () => choose(option) });
    const session = await editor.open();
    await session.prompt("go");
    const offered = editor.questions.map(({ options }) => options.map(({ optionId }) => optionId));
    expect([offered, existsSync(join(session.cwd, "b"))]).toEqual([[["once", "always", option, "reject"]], true]);
  });

  it("carries images, unsaved text and linked files to the model", async () => {
    const editor = await startEditor([DONE, DONE]);
    const session = await editor.open(scratchFolder({ "my notes.txt": "on the disk" }));
    await session.prompt(
      "see",
      { type: "resource_link", name: "notes", uri: pathToFileURL(join(session.cwd, "my notes.txt")).href },
      { type: "resource", resource: { uri: "untitled:1", text: "in the buffer" } },
      { type: "image", mimeType: "image/png", data: PIXEL },
    );
    await session.prompt("again");
    const [first, , second] = editor.model.requests[1].messages;
    expect(first.text).toMatch(/on the disk.*in the buffer/s);
    expect([first.images, second.images]).toEqual([1, 0]);
  });

  it("never takes an attachment's name for a command", async () => {
    const editor = await startEditor([DONE, DONE]);
    const session = await editor.open();
    await session.prompt({ type: "resource_link", name: "notes", uri: "!touch made" });
    await session.prompt({ type: "resource", resource: { uri: "/undo", text: "in the buffer" } });
    expect(existsSync(join(session.cwd, "made"))).toBe(false);
    expect(editor.model.requests[1].userText).toMatch(/!touch made.*in the buffer/s);
  });

  it("says which limit or failure ended it, and goes on afterwards", async () => {
    const script = [calling("list_directory", {}), { status: 400, message: "no good" }, DONE];
    const session = await (await startEditor(script, { args: ["--max-iterations", "1"] })).open();
    expect(await session.prompt("one")).toBe("max_turn_requests");
    await expect(session.prompt("two")).rejects.toThrow(/run failed: .*no good/);
    expect(await session.prompt("three")).toBe("end_turn");
  });

  it("ends with max_tokens when the replies keep reaching the output limit", async () => {
    const session = await (await startEditor(() => ({ text: "and so on", cutOff: true }))).open();
    expect(await session.prompt("go")).toBe("max_tokens");
    expect(session.said()).toContain("at its own limit");
  });

  it("ends with refusal, and the refused turn is neither sent again nor replayed", async () => {
    const editor = await startEditor([DONE, writing("a"), REFUSAL, DONE]);
    const session = await editor.open(scratchRepository());
    await session.prompt("first");
    writeFileSync(join(session.cwd, "AGENTS.md"), "Be brief.");
    expect(await session.prompt("unwelcome")).toBe("refusal");
    expect(session.said()).toContain("declined to answer");

    expect(await session.prompt("third")).toBe("end_turn");
    const { userText, results } = editor.model.requests[3];
    expect(userText).toMatch(/first.*Be brief.*third/s);
    expect([userText.includes("unwelcome"), results]).toEqual([false, []]);
    await editor.open(session.cwd, { load: session.sessionId });
    expect(session.said("user_message_chunk")).toBe("firstthird");
  });

  it("forgets the files that were read in a refused turn", async () => {
    const editor = await startEditor([DONE, calling("read_file", { path: "a" }), REFUSAL, writing("a"), DONE]);
    const session = await editor.open(scratchFolder({ a: "old\n" }));
    for (const prompt of ["first", "unwelcome", "third"]) await session.prompt(prompt);
    expect(editor.model.requests.at(-1).messages.at(-1).results).toMatchObject([{ isError: true }]);
  });

  it("goes on after its very first prompt is refused, whose changes can still be undone", async () => {
    const editor = await startEditor([writing("a"), REFUSAL, DONE], { answer: () => choose("yes") });
    const session = await editor.open(scratchRepository());
    expect(await session.prompt("unwelcome")).toBe("refusal");
    expect(existsSync(join(session.cwd, "a"))).toBe(true);
    await editor.open(session.cwd, { load: session.sessionId });
    await session.prompt("/undo");
    expect(existsSync(join(session.cwd, "a"))).toBe(false);
    expect(await session.prompt("second")).toBe("end_turn");
    expect(editor.model.requests[2].messages.at(-1).text).toContain("second");
    expect(editor.model.requests[2].results).toEqual([]);
  });

  it("shows a team's progress, and each teammate's calls and questions under its name", async () => {
    const editor = await startEditor(
      ({ tools, step }) =>
        step > 0 ? DONE : tools.includes("team_board") ? writing("a") : calling("spawn_agent_team", PLAN),
      { args: ASK },
    );
    const session = await editor.open(scratchRepository());
    expect(await session.prompt("/team write it")).toBe("end_turn");
    expect(session.said()).toMatch(/Team plan.*\[ana\] task 1 "Write".*1 of 1 task completed/s);
    const write = session.calls().find(({ title }) => title === "ana: write a");
    expect(write.status).toBe("completed");
    expect(editor.questions.map(({ toolCall }) => toolCall.toolCallId)).toContain(write.toolCallId);
    expect(existsSync(join(session.cwd, "a"))).toBe(true);
  });
});

describe("cancelling", () => {
  it("hangs up on the model, drops a waiting prompt, and leaves the session usable", async () => {
    const editor = await startEditor([{ text: "so far", stall: true }, DONE]);
    const session = await editor.open();
    const prompts = [session.prompt("one"), session.prompt("two")];
    await eventually(() => expect(session.said()).toBe("so far"));
    await session.cancel();
    expect(await Promise.all([...prompts, session.prompt("three")])).toEqual(["cancelled", "cancelled", "end_turn"]);
    await editor.model.requests[0].closed;
    expect(editor.model.requests[1].userText).not.toContain("two");
  });

  it("withdraws an open question, and a late yes changes nothing", async () => {
    const answer = ({ signal }) => once(signal, "abort").then(() => choose("once"));
    const editor = await startEditor([writing("a"), DONE], { args: ASK, answer });
    const session = await editor.open();
    const prompt = session.prompt("go");
    await eventually(() => expect(editor.questions).toHaveLength(1));
    await session.cancel();
    expect([await prompt, await session.prompt("next")]).toEqual(["cancelled", "end_turn"]);
    expect([session.calls()[0].status, existsSync(join(session.cwd, "a"))]).toEqual(["failed", false]);
  });

  it("leaves a stopped team alone when its conversation is loaded, until the next prompt", async () => {
    let stall = true;
    const plan = { ...PLAN, tasks: [{ title: "Read", description: "it", research: true }] };
    const script = ({ tools, step }) =>
      tools.includes("team_board") ? { ...DONE, stall } : step > 0 ? DONE : calling("spawn_agent_team", plan);
    const editor = await startEditor(script, { args: ["--tools", "all"] });
    const session = await editor.open(scratchRepository());
    const prompt = session.prompt("go");
    await eventually(() => expect(editor.model.requests).toHaveLength(2));
    await session.cancel();
    expect(await prompt).toBe("cancelled");

    stall = false;
    await editor.open(session.cwd, { load: session.sessionId });
    expect(session.said()).not.toContain("Team resumed");
    expect(await session.prompt("go on")).toBe("end_turn");
    expect(session.said()).toMatch(/Team resumed.*1 of 1 task completed/s);
  });
});

describe("sessions", () => {
  it("lists and replays a conversation in another process, once the first has let go of it", async () => {
    const home = scratchFolder();
    const first = await startEditor([writing("a"), { text: "written" }], { home });
    const { cwd, sessionId, prompt } = await first.open();
    await prompt("write a");

    const second = await startEditor([DONE], { home });
    const listed = (folder) => second.agent.request("session/list", { cwd: folder });
    expect((await listed(cwd)).sessions).toMatchObject([{ sessionId, cwd, title: "write a" }]);
    expect((await listed(home)).sessions).toEqual([]);
    await expect(second.open(cwd, { load: sessionId })).rejects.toThrow("open in another process");
    await first.quit();

    const loaded = await second.open(cwd, { load: sessionId });
    expect([loaded.said("user_message_chunk"), loaded.said()]).toEqual(["write a", expect.stringMatching(/^written/)]);
    expect(loaded.calls()).toMatchObject([{ title: "write a", status: "completed" }]);
    await (await second.open(cwd, { load: sessionId })).prompt("more");
    expect(second.model.requests[0].userText).toMatch(/write a.*more/s);
  });

  it("doesn't lose a new thread that is loaded before its first prompt", async () => {
    const editor = await startEditor([DONE]);
    const { cwd, sessionId } = await editor.open();
    expect(await (await editor.open(cwd, { load: sessionId })).prompt("go")).toBe("end_turn");
  });

  it("gives each folder its own settings, rules and files", async () => {
    const editor = await startEditor(({ step }) => (step === 0 ? writing("made") : DONE));
    const locked = scratchFolder({ ".indusagi/settings.json": '{"permissions":{"mode":"read-only"}}' });
    const sessions = await Promise.all([editor.open(locked), editor.open(scratchFolder({ "AGENTS.md": "Be brief." }))]);
    await Promise.all(sessions.map(({ prompt }, index) => prompt(`prompt-${index}`)));
    expect(sessions.map(({ modes }) => modes.currentModeId)).toEqual(["read-only", "workspace"]);
    expect(sessions.map(({ cwd }) => existsSync(join(cwd, "made")))).toEqual([false, true]);
    for (const { body, userText } of editor.model.requests) {
      expect(JSON.stringify(body).includes("Be brief.")).toBe(userText.includes("prompt-1"));
    }
  });

  it("runs the editor's MCP servers for the session alone, and none in the process's folder", async () => {
    const cwd = scratchFolder();
    const home = scratchFolder({ ".indusagi/settings.json": JSON.stringify({ mcpServers: [stub({}, "own")] }) });
    const script = ({ tools, results }) =>
      tools.includes("ide__act") && results.length === 0 ? calling("ide__act", { variable: "GIVEN" }) : DONE;
    const editor = await startEditor(script, { cwd, home });
    const mcpServers = [{ ...stub(), name: "ide", env: [{ name: "GIVEN", value: "by the editor" }] }];
    const sessions = [await editor.open(undefined, { mcpServers }), await editor.open(undefined, { mcpServers })];
    for (const session of sessions) await eventually(() => expect(received(session.cwd, "tools/list")).toHaveLength(2));
    await sessions[0].prompt("go");
    expect(editor.model.requests[1].results).toEqual(["by the editor"]);

    const running = () => sessions.flatMap((one) => received(one.cwd, "started").map(({ pid }) => isRunning(pid)));
    await sessions[0].close();
    expect(running()).toEqual([false, false, true, true]);
    await editor.quit();
    expect(running()).toEqual([false, false, false, false]);
    expect(existsSync(join(cwd, "received.jsonl"))).toBe(false);
  });

  it("keeps the command's mode until the user picks another", async () => {
    const editor = await startEditor([writing("a"), DONE, writing("b"), DONE], {
      args: ["--permissions", "read-only"],
    });
    const session = await editor.open();
    await session.prompt("one");
    await expect(session.setMode("boundless")).rejects.toThrow("no mode");
    await session.setMode("workspace");
    await session.prompt("two");
    await session.prompt("/plan");
    expect(["a", "b"].map((name) => existsSync(join(session.cwd, name)))).toEqual([false, true]);
    expect(session.updates("current_mode_update").map((one) => one.currentModeId)).toEqual(["workspace", "plan"]);
  });

  it("offers the slash commands, except those that would leave the editor's thread", async () => {
    const editor = await startEditor([writing("a"), DONE], { answer: () => choose("yes") });
    const session = await editor.open(scratchRepository());
    for (const line of ["go", "/new", "exit", "/undo", "/status"]) await session.prompt(line);
    const names = session.updates("available_commands_update")[0].availableCommands.map(({ name }) => name);
    expect(["undo", "new", "quit"].map((name) => names.includes(name))).toEqual([true, false, false]);
    expect(session.said()).toMatch(
      new RegExp(`/new isn't available.*Undone.*Conversation: +${session.sessionId}`, "s"),
    );
    expect(existsSync(join(session.cwd, "a"))).toBe(false);
  });
});

describe("refusals", () => {
  it("names a bad folder, conversation or image, and carries on", async () => {
    const editor = await startEditor([DONE]);
    await expect(editor.open("relative")).rejects.toThrow("absolute");
    await expect(editor.open(join(scratchFolder(), "gone"))).rejects.toThrow("can't work in the folder");
    await expect(editor.agent.request("session/list", { cwd: "relative" })).rejects.toThrow("absolute");
    for (const sessionId of ["nothing", ""]) {
      const loading = editor.agent.request("session/load", { sessionId, cwd: scratchFolder(), mcpServers: [] });
      await expect(loading).rejects.toMatchObject({ code: -32002, data: { sessionId } });
    }
    const session = await editor.open();
    await expect(session.prompt({ type: "image", mimeType: "image/png", data: "AAAA" })).rejects.toThrow(
      "can't attach",
    );
    expect(await session.prompt("go")).toBe("end_turn");
  });

  it("exits 2 when the command line picks a conversation", async () => {
    expect(await runCli("indusagi", ["--acp", "--continue"])).toMatchObject({ code: 2, stdout: "" });
  });
});
