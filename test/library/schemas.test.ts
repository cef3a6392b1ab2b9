import { scope, type } from "arktype";
import * as v from "valibot";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { defineTool, runTeam, startTeam } from "../../src/app/index.js";
import { scriptedModel } from "../../src/app/testing.js";
import { modelServer } from "../support/cli.js";
import { scratchFolder, scratchRepository } from "../support/scratch.js";
import { mates, task } from "../support/team.js";
import { agentWith, call, resultsOf } from "./programs.js";

const DONE = { text: "done" };
const isEven = (count) => count % 2 === 0;
const SCHEMAS = {
  zod: z.object({ count: z.number().refine(isEven), unit: z.string().default("kg") }),
  "zod/mini": mini.object({
    count: mini.number().check(mini.refine(isEven)),
    unit: mini._default(mini.string(), "kg"),
  }),
  Valibot: v.object({ count: v.pipe(v.number(), v.check(isEven)), unit: v.optional(v.string(), "kg") }),
  ArkType: type({ count: type("number").narrow(isEven), unit: "string = 'kg'" }),
};
const tool = (fields) => ({
  name: "weigh",
  description: "Weighs.",
  effect: "read",
  inputSchema: SCHEMAS.zod,
  ...fields,
});

describe.each(Object.entries(SCHEMAS))("a schema of %s", (_name, inputSchema) => {
  test.each([defineTool, (plain) => plain])(
    "is shown to a provider, and its defaults and refinements apply",
    async (define) => {
      const server = await modelServer([call("weigh", { count: 3 }), call("weigh", { count: "4" }), DONE]);
      const run = vi.fn((input) => input);
      const outcome = await agentWith({ env: server.env, tools: [define(tool({ inputSchema, run }))] }).submit("go");
      const shown = { type: "object", properties: { count: { type: "number" } }, required: ["count"] };
      expect(server.requests[0].body.tools[0].input_schema).toMatchObject(shown);
      expect(run).toHaveBeenCalledOnce();
      const [refused, ran] = resultsOf(outcome);
      expect(refused.output).toMatch(/^Not run: invalid input.\ncount: /);
      expect(JSON.parse(ran.output)).toEqual({ count: 4, unit: "kg" });
    },
  );

  test("gives a run's output, after the model has corrected it", async () => {
    const model = scriptedModel([{ text: "Four." }, { text: '{"count":3}' }, { text: '```json\n{"count":4}\n```' }]);
    const { output } = await agentWith({ model }).submit("go", { outputSchema: inputSchema });
    expect(output).toEqual({ count: 4, unit: "kg" });
  });
});

describe("a tool", () => {
  const circular = { self: {} };
  circular.self = circular;

  test.each([
    ["a string", "plain", "plain"],
    ["a list", [1, null], "[1,null]"],
    ["nothing", undefined, ""],
    ["a result", { output: "fine", isError: false }, "fine"],
    ["data with an output field", { output: "x", exitCode: 1 }, '{"output":"x","exitCode":1}'],
    ["data with a detail", { output: "x", detail: "more" }, '{"output":"x","detail":"more"}'],
    ["data with tasks", { output: "x", tasks: ["a"] }, '{"output":"x","tasks":["a"]}'],
    ["data with images", { output: "x", images: ["a.png"] }, '{"output":"x","images":["a.png"]}'],
    ["data with isError", { output: "x", isError: "no" }, '{"output":"x","isError":"no"}'],
    ["what JSON can't hold", circular, expect.stringContaining("The tool ran, but what it returned is not JSON")],
  ])("may return %s", async (_name, returned, output) => {
    const model = scriptedModel([call("weigh", { count: 2 }), DONE]);
    const outcome = await agentWith({ model, tools: [tool({ run: async () => returned })] }).submit("go");
    expect(resultsOf(outcome)[0].output).toEqual(output);
  });

  const valibotTree = v.lazy(() => valibotNode);
  const valibotNode = v.object({ kids: v.array(valibotTree) });
  const limits = z.strictObject({ limit: z.coerce.number().default(10), word: z.coerce.string().optional() });
  const [tree, leftOut] = [{ kids: [{ kids: [] }] }, { limit: null, word: null }];
  const anything = { n: 3, value: null };

  test.each([
    ["a recursive type of ArkType", scope({ node: { kids: "node[]" } }).export().node, tree, tree],
    ["a recursive type of Valibot", valibotTree, tree, tree],
    ["a named type of zod", z.object({ n: z.number() }).meta({ id: "Named" }), { n: 1 }, { n: 1 }],
    ["strict mode's nulls as left out", limits, leftOut, { limit: 10 }],
    ["those nulls in a list", z.strictObject({ all: z.array(limits) }), { all: [leftOut] }, { all: [{ limit: 10 }] }],
    ["a null that is a value", type({ n: "number", value: "unknown" }), { n: "3", value: null }, anything],
  ])("takes %s", async (_name, inputSchema, input, expected) => {
    const server = await modelServer([call("weigh", input), DONE]);
    const run = vi.fn((_input) => "");
    await agentWith({ model: "openai/gpt-5", env: server.env, tools: [tool({ inputSchema, run })] }).submit("go");
    expect(run.mock.calls[0][0]).toEqual(expected);
  });

  test("gets a transformed value, while the history keeps the JSON", async () => {
    const inputSchema = z.object({ day: z.coerce.date() });
    const model = scriptedModel([call("weigh", { day: "2020-05-06" }), DONE]);
    const tools = [tool({ inputSchema, run: ({ day }) => day.getUTCFullYear() })];
    const outcome = await agentWith({ model, tools }).submit("go");
    expect(resultsOf(outcome)[0].output).toBe("2020");
    expect(outcome.messages[1].blocks[0].input).toEqual({ day: "2020-05-06" });
  });

  test.each([
    [z.string(), /must be of the type "object"/],
    [
      { "~standard": { version: 1, vendor: "homemade", validate: (value) => ({ value }) } },
      /homemade.*give a JSON Schema/,
    ],
  ])("whose schema no provider could take is refused", (inputSchema, message) => {
    expect(() => agentWith({ tools: [tool({ inputSchema, run: () => "" })] })).toThrow(message);
  });

  test("that changes things runs for a named agent that lists it, with no folder", async () => {
    const model = scriptedModel({
      replies: [call("delegate", { agent: "clerk", prompt: "Weigh it" }), DONE],
      branches: [{ when: "Weigh it", replies: [call("weigh", { count: 2 }), DONE] }],
    });
    const run = vi.fn(() => "weighed");
    const agents = [{ name: "clerk", description: "Weighs.", prompt: "You weigh.", tools: ["weigh"] }];
    await agentWith({ model, agents, tools: [tool({ effect: "change", run })] }).submit("go");
    expect(run).toHaveBeenCalledOnce();
  });
});

describe("teammates", () => {
  const plan = { teammates: mates("solo"), tasks: [task("write")] };
  const place = () => ({
    folder: scratchRepository({ a: "" }),
    env: { PATH: process.env.PATH, HOME: scratchFolder() },
  });
  const replies = [call("weigh", { count: 2 }), call("write_file", { path: "b", content: "b" }), DONE];

  test("get the tools that are given for them", async () => {
    const run = vi.fn(() => "weighed");
    const { value } = await runTeam(plan, { ...place(), model: scriptedModel(replies), tools: [tool({ run })] });
    expect(value.status).toBe("completed");
    expect(run.mock.calls[0][0]).toEqual({ count: 2, unit: "kg" });
  });

  test("on a queue can't be given any", async () => {
    const options = { ...place(), queue: "redis://127.0.0.1:1", tools: [tool({ run: () => "" })] };
    await expect(runTeam(plan, options)).rejects.toThrow(/can't be sent/);
  });

  test("are steered and approved through a running team", async () => {
    const heard = [];
    const onEvent = (event) => {
      if (event.kind === "team" && event.event.event?.kind === "steered") heard.push(event.event.event.input);
      if (event.kind !== "approval_requested") return;
      team.steer("solo", "hurry");
      team.approve(event.id, { allow: true });
    };
    const tools = [tool({ effect: "change", destructive: true, run: () => void heard.push("ran") })];
    const team = startTeam(plan, { ...place(), model: scriptedModel(replies), tools, approvals: true, onEvent });
    expect((await team.result).value.status).toBe("completed");
    expect(heard).toEqual(["ran", "hurry"]);
  });

  test("stop when their team is disposed of", async () => {
    const script = vi.fn(() => ({ delayMs: 600_000 }));
    const team = startTeam(plan, { ...place(), model: scriptedModel(script) });
    await vi.waitFor(() => expect(script).toHaveBeenCalled(), 30_000);
    await team[Symbol.asyncDispose]();
    expect((await team.result).value.status).not.toBe("completed");
  });
});

describe("an output schema", () => {
  test("holds for one run, and checks formats", async () => {
    const agent = agentWith({ model: scriptedModel([{ text: '"soon"' }, { text: '"2020-05-06"' }, DONE]) });
    expect((await agent.submit("when?", { outputSchema: { type: "string", format: "date" } })).output).toBe(
      "2020-05-06",
    );
    expect(await agent.submit("thanks")).not.toHaveProperty("output");
  });

  test("that no answer passes fails the run", async () => {
    const agent = agentWith({ model: scriptedModel(() => DONE) });
    const { error, output } = await agent.submit("go", { outputSchema: SCHEMAS.zod });
    expect(error.code).toBe("output_schema");
    expect(output).toBeUndefined();
  });

  test.each([{ schema: { type: "string" } }, { type: "nonsense" }])(
    "that is unusable costs no request",
    async (outputSchema) => {
      const script = vi.fn(() => DONE);
      const { error } = await agentWith({ model: scriptedModel(script) }).submit("go", { outputSchema });
      expect(error.message).toMatch(/^the output schema/);
      expect(script).not.toHaveBeenCalled();
    },
  );

  test("reads the stored answer of a run that is resumed", async () => {
    const agent = agentWith({ model: scriptedModel([{ text: '{"count":2}' }]) });
    await agent.submit("go");
    expect((await agent.submit(undefined, { outputSchema: SCHEMAS.zod })).output).toEqual({ count: 2, unit: "kg" });
  });
});
