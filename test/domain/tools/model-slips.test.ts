// What models get wrong in a call, and how each slip is met.
import { describe, expect, it } from "vitest";
import { coerceInput } from "../../../src/domain/tools/coerce-input.js";
import { call, runCalls, testAgent } from "../../support/agent.js";

describe("an argument of the wrong type", () => {
  it("is taken by the built-in tools", async () => {
    const { results } = await runCalls(
      [
        ["read_file", { path: "a.txt", offset: "2", max_lines: null }],
        ["run_command", { command: "echo hi", background: "False" }],
        ["run_command", { command: "sleep 0", background: "true" }],
        ["manage_job", { id: 1, action: "STOP" }],
        ["update_task_list", { items: '[{"title": "a", "status": "pending"}]' }],
      ],
      { files: { "a.txt": "one\ntwo\n" } },
    );
    expect(results.filter(({ isError }) => isError)).toEqual([]);
    expect(results[0].output).toBe("2|two");
    expect(results[1].output).toBe("hi\n[exit code 0]");
  });

  it.each([
    [{ anyOf: [{ type: "integer" }, { type: "null" }] }, "7", 7],
    [{ $ref: "#/$defs/count" }, "7", 7],
    [{ type: ["integer", "number"] }, "7", 7],
    [{ type: ["string", "integer"] }, "7", "7"],
    [{ type: "integer" }, "7.5", "7.5"],
    [{ type: "integer" }, "", ""],
    [{ type: "integer" }, "12345678901234567890", "12345678901234567890"],
    [{ type: "string" }, 1.1, 1.1],
    [{ type: "boolean" }, "no", "no"],
    [{ type: "boolean" }, 0, 0],
    [{ type: ["string", "null"] }, null, null],
  ])("under %j, %j becomes %j", (value, given, taken) => {
    const schema = { type: "object", properties: { value }, $defs: { count: { type: "integer" } } };
    expect(coerceInput(schema, { value: given })).toEqual({ value: taken });
  });
});

describe("a tool's name", () => {
  it.each([
    "functions.read_file",
    "read_file<|channel|>commentary",
    "functions.read_file:3",
    "default_api:read_file",
    "ReadFile",
  ])("is understood as %s, and stored as it should be", async (name) => {
    const { results, requests } = await runCalls([[name, { path: "a.txt" }]], { files: { "a.txt": "one" } });
    expect(results[0].output).toBe("1|one");
    expect(requests[1].messages[1].blocks[0].name).toBe("read_file");
  });

  it("that means nothing is answered with the right ones", async () => {
    const { results } = await runCalls([["bash", { command: "touch x" }]]);
    expect(results[0].output).toMatch(/no tool named "bash".*The tools are read_file, .*run_command/);
  });
});

describe("a call that is written as text", () => {
  const XML = "<tool_call>\n<function=write_file>\n<parameter=path>a.txt</parameter>\n</function>\n</tool_call>";
  const JSON_CALL = '{"name": "write_file", "arguments": {"path": "a.txt", "content": "x"}}';

  it.each([
    XML,
    `I will write it.\n<tool_call>${JSON_CALL}</tool_call>`,
    JSON_CALL,
    `\`\`\`json\n${JSON_CALL}\n\`\`\``,
    '[TOOL_CALLS]write_file{"path": "a.txt"}',
    'Writing it.\n{"type": "function", "name": "write_file", "parameters": {}}',
    `<tools>${JSON_CALL}</tools>`,
    '[write_file(path="a.txt")]',
  ])("goes back to the model: %s", async (text) => {
    const { agent, read, requests } = testAgent({
      script: [{ text }, call("write_file", { path: "a.txt", content: "real" }), { text: "done" }],
    });
    expect((await agent.submit("go")).answer).toBe("done");
    expect(requests[1].messages.at(-1).blocks[0].text).toContain("write_file as text, so nothing ran");
    expect(read("a.txt")).toBe("real");
  });

  it("fails the run if that is all that the model can do", async () => {
    const { agent, exists } = testAgent({ script: () => ({ text: XML }) });
    expect((await agent.submit("go")).error.message).toMatch(/as text, so none ran.*--jinja/);
    expect(exists("a.txt")).toBe(false);
  });

  it.each([
    `Like this:\n\`\`\`xml\n${XML}\n\`\`\`\nSee?`,
    "It begins `<function=write_file>`.",
    `For example:\n\`\`\`\n${JSON_CALL}\n\`\`\``,
    "<tool_call>other_tool</tool_call>",
    "The log shows <function read_file at 0x7f3a>",
  ])("is an answer if it is an example: %s", async (text) =>
    expect((await testAgent({ script: [{ text }] }).agent.submit("go")).answer).toBe(text),
  );
});

describe("a call that keeps failing", () => {
  const files = { "a.txt": "one\n" };
  const miss = call("edit_file", { path: "a.txt", old_text: "two", new_text: "three" });

  it.each([
    ["alone", () => miss, 6],
    ["between reads", (step) => (step % 2 ? call("run_command", { command: "cat a.txt" }) : miss), 13],
    ["with other timings", () => call("run_command", { command: 'echo "0x$RANDOM failed in 0.$RANDOM s"; false' }), 6],
  ])("%s gets a nudge, then stops the run", async (_name, reply, steps) => {
    let step = 0;
    const { agent, requests } = testAgent({ script: () => reply(step++), files });
    expect((await agent.submit("go")).error).toMatchObject({
      code: "repetition",
      message: expect.stringContaining("6 times"),
    });
    expect(requests).toHaveLength(steps);
    expect(JSON.stringify(requests.at(-1).messages)).toContain("Don't send it again");
  });

  it("is no loop while the model changes something in between", async () => {
    const round = (index) => [
      ["run_command", { command: "false" }],
      ["write_file", { path: `${index}.txt`, content: "x" }],
    ];
    const { results } = await runCalls(Array.from({ length: 8 }, (_, index) => round(index)).flat());
    expect(results).toHaveLength(16);
  });
});

describe("a placeholder for code", () => {
  const original = Array.from({ length: 60 }, (_, index) => `function f${index}() {}\n`).join("");
  const rewrite = (content, file = original) =>
    runCalls(
      [
        ["read_file", { path: "a.js" }],
        ["write_file", { path: "a.js", content }],
      ],
      { files: { "a.js": file } },
    );

  it.each([
    "// ... rest of the code unchanged ...",
    "# ... existing code ...",
    "/* remaining functions stay the same */",
    "<!-- rest of the file -->",
    "// ...",
    "…",
    "// ... 其余代码不变 ...",
    "[previous content omitted]",
    "// keep existing code",
    "// (rest of file)",
    "<rest of file unchanged>",
    "}  // ... rest of the code unchanged ...",
  ])("is refused: %s", async (remark) => {
    const { results, read } = await rewrite(`function f0() { fixed(); }\n${remark}\n`);
    expect(results[1].output).toMatch(/would be written as it is, and 60 lines would be lost/);
    expect(read("a.js")).toBe(original);
  });

  it("is refused in an edit too", async () => {
    const edit = { path: "a.js", old_text: original, new_text: "function f0() {}\n// ... other functions ...\n" };
    const { results } = await runCalls([["edit_file", edit]], { files: { "a.js": original } });
    expect(results[0].output).toContain("59 lines would be lost");
  });

  it.each([
    ["a short rewrite", "function only() {}\n", original],
    ["a sentence", "# Strip the prefix and leave the rest unchanged.\n", original],
    ["a spread", "f(\n  ...rest\n);\n", original],
    ["a remark that loses nothing", `${original}// ... the rest is unchanged ...\n`, original],
    ["a remark that was there", "// ... rest unchanged\n", `${original}// ... rest unchanged\n`],
    ["an ordinary comment", "// Returns the same value for equal keys.\nfunction g() {}\n", original],
  ])("is not seen in %s", async (_name, content, file) =>
    expect((await rewrite(content, file)).read("a.js")).toBe(content),
  );
});
