import { describe, expect, it } from "vitest";
import { call, runCalls, testAgent } from "../../support/agent.js";
import { parseJsonLines } from "../../support/json-lines.js";

const write = ["write_file", { path: "a.txt", content: "x" }];
const hooked = (hooks, more = {}) => ({ settings: { hooks }, ...more });

describe("a hook", () => {
  it("gets the call as JSON, for its own tools only", async () => {
    const log = { command: "cat >> log; echo >> log", tools: ["write_file"] };
    const { read, folder } = await runCalls(
      [["list_directory", {}], write],
      hooked({ beforeTool: [log], afterTool: [log] }),
    );
    expect(parseJsonLines(read("log"))).toMatchObject([
      { event: "beforeTool", agent: "lead", folder, tool: "write_file", input: write[1] },
      { event: "afterTool", output: expect.stringContaining("Created"), isError: false },
    ]);
  });

  it.each([
    ["fails", { command: "echo not today; exit 1" }, {}, /not today/],
    ["runs out of time", { command: "sleep 60", timeoutSecs: 0.2 }, {}, /timed out/],
    ["isn't permitted", { command: "touch ran" }, { mode: "ask" }, /nobody to ask/],
  ])("refuses the call if it %s", async (_name, hook, more, reason) => {
    const { results, exists } = await runCalls([write], hooked({ beforeTool: [hook] }, more));
    expect([results[0].output, exists("a.txt")]).toEqual([expect.stringMatching(reason), false]);
  });

  it("after a tool adds its failure to the result", async () => {
    const { results } = await runCalls([write], hooked({ afterTool: [{ command: "echo lint: bad; exit 2" }] }));
    expect(results[0].output).toMatch(/^Created a.txt.*lint: bad/s);
  });

  it("at the end sends the model back until it passes", async () => {
    const script = [{ text: "done" }, call(...write), { text: "really done" }];
    const { agent, requests, eventsOf } = testAgent({ script, ...hooked({ turnEnd: [{ command: "cat a.txt" }] }) });
    expect((await agent.submit("go")).answer).toBe("really done");
    expect(requests[1].messages.at(-1).blocks[0].text).toContain("No such file");
    expect(eventsOf("notice")).toMatchObject([{ text: expect.stringMatching(/turnEnd hook.*No such file/) }]);
  });

  it("at the end that isn't permitted fails the run without asking the model to fix that", async () => {
    const { agent, requests } = testAgent({
      script: () => ({ text: "done" }),
      ...hooked({ turnEnd: [{ command: "touch ran" }] }, { mode: "ask" }),
    });
    expect([(await agent.submit("go")).error.kind, requests.length]).toEqual(["tool_failed", 1]);
  });

  it("at the end gives up after three tries, and fails the run", async () => {
    const { agent, requests } = testAgent({
      script: () => ({ text: "done" }),
      ...hooked({ turnEnd: [{ command: "false" }] }),
    });
    expect((await agent.submit("go")).error.kind).toBe("tool_failed");
    expect(requests).toHaveLength(4);
  });
});

it("cuts no hole in a result that carries a long rules file", async () => {
  const files = { "a/AGENTS.md": "rule ".repeat(2000), "a/f": `${"x".repeat(40)}\n`.repeat(2000) };
  const { results } = await runCalls([["read_file", { path: "a/f" }]], { files });
  expect(results[0].output).not.toContain("characters cut");
});

it("hands over a subfolder's rules when a file there is first touched", async () => {
  const files = { "AGENTS.md": "root rule", "a/AGENTS.md": "rule of a", "a/b/CLAUDE.md": "rule of b", "a/b/f": "1" };
  const read = ["read_file", { path: "a/b/f" }];
  const { results } = await runCalls([read, read], { files });
  expect(results[0].output).toMatch(/^1\|1\n\n.*rule of a.*rule of b$/s);
  expect(results[0].output).not.toContain("root rule");
  expect(results[1].output).toBe("1|1");
});
