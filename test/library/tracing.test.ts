import { setImmediate } from "node:timers/promises";
import { AlwaysOffSampler } from "@opentelemetry/sdk-trace-base";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { describe, expect, it, vi } from "vitest";
import { scriptedModel } from "../../src/adapters/models/scripted/scripted-model.js";
import { createAgent } from "../../src/app/library/create-agent.js";
import { defineTool } from "../../src/domain/tools/define-tool.js";
import { call, impatientClock, testAgent } from "../support/agent.js";
import { modelServer } from "../support/cli.js";
import { inSpan, recordSpans } from "../support/spans.js";
import { DONE, mates, run, task, testTeam, writeByCommand } from "../support/team.js";

const CAPTURE = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" };
const LEAD = "invoke_agent lead";

const lookup = (act = async () => ({ output: "found" })) =>
  defineTool({ name: "lookup", description: "Looks up.", inputSchema: { type: "object" }, effect: "read", run: act });

describe("spans", () => {
  it("nest a run under the embedder's span, and the embedder's work under its tool's", async () => {
    const tools = [lookup(() => inSpan("query", async () => ({ output: "found" })))];
    const { agent } = testAgent({ script: [call("lookup"), DONE], tools });
    const spans = recordSpans();
    await inSpan("POST", () => agent.submit("go"));
    expect(spans.paths()).toEqual([
      "POST",
      `POST > ${LEAD}`,
      `POST > ${LEAD} > chat script`,
      `POST > ${LEAD} > chat script`,
      `POST > ${LEAD} > execute_tool lookup`,
      `POST > ${LEAD} > execute_tool lookup > query`,
    ]);
  });

  it("have the conventions' names, and count cached tokens as input", async () => {
    const spans = recordSpans();
    const usage = { inputTokens: 10, outputTokens: 5, cacheReadTokens: 200, cacheWriteTokens: 30 };
    const card = { provider: "amazon", price: { input: 1000, output: 2000 } };
    const script = [{ ...call("lookup"), usage }, DONE];
    const { agent, results } = testAgent({ script, card, tools: [lookup()], env: CAPTURE });
    const { sessionId, runId } = await agent.submit("go");

    const [first, second] = spans.named("chat");
    expect(first.attributes).toMatchObject({
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": conventions.GEN_AI_PROVIDER_NAME_VALUE_AWS_BEDROCK,
      "gen_ai.request.model": "script",
      "gen_ai.conversation.id": sessionId,
      "gen_ai.usage.input_tokens": 240,
      "gen_ai.usage.output_tokens": 5,
      "gen_ai.usage.cache_read.input_tokens": 200,
      "gen_ai.usage.cache_creation.input_tokens": 30,
      "gen_ai.response.finish_reasons": ["tool_call"],
      "indusagi.cost": 0.25,
    });
    expect(second.attributes["gen_ai.response.finish_reasons"]).toEqual(["stop"]);
    expect(spans.named(LEAD)[0].attributes).toMatchObject({ "gen_ai.agent.name": "lead", "indusagi.run.id": runId });
    expect(spans.named("execute_tool")[0].attributes).toMatchObject({
      "gen_ai.tool.name": "lookup",
      "gen_ai.tool.call.id": results()[0].callId,
    });
    const used = spans.all().flatMap(({ attributes }) => Object.keys(attributes));
    const standard = Object.values(conventions);
    expect(used.filter((name) => !name.startsWith("indusagi.") && !standard.includes(name))).toEqual([]);
  });

  it.each(["anthropic", "openai-chat", "openai-responses", "gemini"])(
    "name the model that answered, over %s",
    async (protocol) => {
      const spans = recordSpans();
      const server = await modelServer([DONE]);
      const baseUrl = protocol.startsWith("openai") ? `${server.url}/v1` : server.url;
      const settings = { providers: { mine: { protocol, baseUrl, apiKeyEnv: "MY_KEY" } } };
      await testAgent({ model: "mine/large", settings, env: { MY_KEY: "dummy" } }).agent.submit("go");
      expect(spans.named("chat")[0].attributes).toMatchObject({
        "gen_ai.provider.name": "mine",
        "gen_ai.response.model": "large",
      });
    },
  );

  it("give a queued run, and a streamed one, the parent that it was submitted under", async () => {
    const spans = recordSpans();
    const { agent } = testAgent({ script: () => ({ text: "done", delayMs: 5 }) });
    async function stream() {
      for await (const _event of agent.stream("three"));
    }
    await Promise.all([
      inSpan("a", () => agent.submit("one")),
      inSpan("b", () => agent.submit("two")),
      inSpan("c", stream),
      agent.submit("four"),
    ]);
    const runs = [`a > ${LEAD}`, `b > ${LEAD}`, `c > ${LEAD}`, LEAD];
    expect(spans.paths().filter((path) => path.endsWith(LEAD))).toEqual(runs);
  });

  it("keep 200 runs at once apart", async () => {
    const spans = recordSpans();
    const model = scriptedModel(({ messages }) => ({
      ...(messages.length === 1 ? call("lookup") : DONE),
      delayMs: Math.random() * 20,
    }));
    const names = Array.from({ length: 200 }, (_, index) => `request ${index}`);
    async function serve(name) {
      const query = () => inSpan(`query for ${name}`, () => setImmediate({ output: "found" }));
      const agent = createAgent({ model, tools: [lookup(query)] });
      await inSpan(name, () => agent.submit("go")).finally(() => agent.close());
    }
    await Promise.all(names.map(serve));
    const under = (name) => ["chat script", "chat script", `execute_tool lookup > query for ${name}`];
    const leaves = names.flatMap((name) => under(name).map((leaf) => `${name} > ${LEAD} > ${leaf}`));
    expect(spans.paths().filter((path) => /chat|query/.test(path))).toEqual(leaves.sort());
  });

  it("cover a request's retries with one span, which counts what each was billed", async () => {
    const spans = recordSpans();
    const usage = { inputTokens: 7, outputTokens: 1 };
    const replies = [{ error: { kind: "transient", message: "busy", status: 529, usage } }, { text: "done", usage }];
    await testAgent({ script: () => replies.shift(), ports: { clock: impatientClock } }).agent.submit("go");
    expect(spans.named("chat")).toMatchObject([
      {
        attributes: { "gen_ai.usage.input_tokens": 14 },
        events: [{ name: "attempt_failed", attributes: { "error.type": "529" } }],
        status: { code: 0 },
      },
    ]);
  });

  it("end when a run is stopped in a tool", async () => {
    const spans = recordSpans();
    const stuck = lookup(() => new Promise(() => agent.abort()));
    const { agent } = testAgent({ script: [call("lookup")], tools: [stuck] });
    await agent.submit("go");
    expect(spans.all().map(({ attributes }) => attributes["error.type"])).toEqual([undefined, "stopped", "aborted"]);
  });

  it("put a subagent under the call that delegates to it", async () => {
    const spans = recordSpans();
    const branches = [{ when: "search", replies: [DONE] }];
    await testAgent({ script: { replies: [call("delegate", { prompt: "search" }), DONE], branches } }).agent.submit(
      "go",
    );
    expect(spans.paths()).toContain(`${LEAD} > execute_tool delegate > invoke_agent subagent > chat script`);
  });

  it("show a team, its tasks, their teammates and its checks", async () => {
    const spans = recordSpans();
    const blocked = call("report_outcome", { status: "blocked", reason: "PRIVATE reason" });
    const team = testTeam({ "PRIVATE a": [writeByCommand("a", "a")], "PRIVATE b": [blocked] });
    const tasks = [task("PRIVATE a", { verify: "test -f a # PRIVATE" }), task("PRIVATE b")];
    await team.run({ teammates: mates("ann", "bob"), tasks, auto_assign: false });

    const top = "execute_tool spawn_agent_team > invoke_workflow team";
    expect(spans.paths()).toEqual(
      expect.arrayContaining([
        `${top} > task > invoke_agent ann > execute_tool run_command`,
        `${top} > task > invoke_agent bob > execute_tool report_outcome`,
        `${top} > check > execute_tool run_command`,
      ]),
    );
    const taskOf = (name) => {
      const { spanId } = spans.named(`invoke_agent ${name}`)[0].parentSpanContext;
      return spans.all().find((span) => span.spanContext().spanId === spanId).attributes;
    };
    expect(taskOf("ann")).toMatchObject({ "indusagi.task.index": 0, "indusagi.task.status": "completed" });
    expect(taskOf("bob")).toMatchObject({ "indusagi.task.index": 1, "error.type": "task_failed" });
    expect(spans.named("invoke_workflow")[0].attributes["error.type"]).toBe("partial");
    expect(spans.text()).not.toContain("PRIVATE");
  });
});

describe("text", () => {
  async function failEverywhere(env) {
    const spans = recordSpans();
    const calls = [{ name: "lookup", input: { id: "PRIVATE argument" } }, { name: "PRIVATE_name" }];
    const script = [
      { text: "PRIVATE answer", thinking: "PRIVATE thought", calls },
      { error: { kind: "fatal", status: 400, message: "PRIVATE complaint" } },
    ];
    const tools = [lookup(() => Promise.reject(new Error("PRIVATE failure")))];
    await testAgent({ script, tools, system: "PRIVATE system", env }).agent.submit("PRIVATE prompt");
    return spans;
  }

  it("is in no span by default, and errors have only a type", async () => {
    const spans = await failEverywhere({});
    expect(spans.text()).not.toContain("PRIVATE");
    const failed = spans.all().filter(({ status }) => status.code === 2);
    expect(Object.fromEntries(failed.map(({ name, attributes }) => [name, attributes["error.type"]]))).toEqual({
      "execute_tool lookup": "tool_error",
      "execute_tool unknown": "unknown_tool",
      "chat script": "400",
      [LEAD]: "400",
    });
  });

  it("is recorded when the agent's environment asks", async () => {
    const spans = await failEverywhere(CAPTURE);
    for (const word of ["system", "prompt", "thought", "answer", "argument", "failure", "complaint"]) {
      expect(spans.text()).toContain(`PRIVATE ${word}`);
    }
    expect(JSON.parse(spans.named("chat")[0].attributes["gen_ai.input.messages"])).toMatchObject([
      { role: "user", parts: expect.arrayContaining([{ type: "text", content: "PRIVATE prompt" }]) },
    ]);
  });

  it("isn't taken from a bug's message", async () => {
    const spans = recordSpans();
    const runHooks = [{ beforeStep: () => Promise.reject(new RangeError("PRIVATE bug")) }];
    await expect(testAgent({ script: [DONE], runHooks }).agent.submit("go")).rejects.toThrow("PRIVATE bug");
    expect(spans.named(LEAD)[0].attributes["error.type"]).toBe("RangeError");
    expect(spans.text()).not.toContain("PRIVATE");
  });

  it("is masked, by value and by name", async () => {
    const spans = recordSpans();
    const [known, named] = ["k7Qw2Zx9Lm4Rt8Vb3Np6", "hunter2"];
    const script = [
      call("lookup", { password: named, note: known }),
      run("echo $APP_TOKEN"),
      { text: `it is ${known}` },
    ];
    const { agent } = testAgent({ script, tools: [lookup()], env: { ...CAPTURE, APP_TOKEN: known } });
    await agent.submit(`use ${known}`);
    expect(spans.text()).toContain("it is ");
    expect(spans.text()).not.toMatch(new RegExp(`${known}|${named}`));
  });
});

describe("cost", () => {
  it("is nothing while a tracer is off", async () => {
    const tracer = { capturesContent: true, isEnabled: () => false, start: vi.fn() };
    const { agent } = testAgent({ script: [call("lookup"), DONE], tools: [lookup()], ports: { tracer } });
    expect((await agent.submit("go")).answer).toBe("done");
    expect(tracer.start).not.toHaveBeenCalled();
  });

  it("follows the embedder's sampler", async () => {
    const spans = recordSpans({ sampler: new AlwaysOffSampler() });
    expect((await testAgent({ script: [DONE], env: CAPTURE }).agent.submit("go")).answer).toBe("done");
    expect(spans.all()).toEqual([]);
  });
});
