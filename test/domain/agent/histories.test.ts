import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { TOKENS } from "../../../src/app/container/tokens.js";
import { createEmbeddedContainer } from "../../../src/app/library/embedded-container.js";
import { RequestWriter } from "../../../src/domain/conversation/request-writer.js";
import { call, nextEvent, png, testAgent } from "../../support/agent.js";
import { modelServer } from "../../support/cli.js";

const MODELS = ["sonnet", "gpt-4o", "gpt-6.2-sol"];

async function served(script, model, options = {}) {
  const server = await modelServer(script);
  return { server, ...testAgent({ model, env: server.env, ...options }) };
}

function gatewayOn(server, id) {
  const models = createEmbeddedContainer({ env: server.env }).get(TOKENS.Models);
  return models.open(models.find(id).value);
}

describe.each(MODELS)("a history sent to %s", (model) => {
  it("answers every call after an interrupt", async () => {
    const slow = { name: "run_command", input: { command: "echo up; sleep 60" } };
    const { agent, server } = await served([{ calls: [slow, slow] }, { text: "fine" }], model);
    void nextEvent(agent, "tool_output").then(() => agent.abort());
    expect((await agent.submit("go")).error.kind).toBe("aborted");
    expect((await agent.submit("ok")).answer).toBe("fine");
    expect(server.requests[1].results).toEqual([
      expect.stringContaining("[stopped]"),
      expect.stringContaining("Not run"),
    ]);
  });

  it("holds no blank text and no empty result", async () => {
    const mute = {
      name: "mute",
      description: "Says nothing",
      inputSchema: { type: "object" },
      effect: "read",
      run: () => ({ output: "" }),
    };
    const { agent, server } = await served(
      [{ text: "\n", ...call("mute") }, { text: " " }, { text: "so" }, { text: "fine" }],
      model,
      {
        tools: [mute],
      },
    );
    await agent.submit("go");
    expect((await agent.submit("and?")).answer).toBe("fine");
    expect(server.requests[2].results).toEqual(["(no output)"]);
  });

  it("keeps a stopped reply's text, and not its unsigned thinking", async () => {
    const { agent, server } = await served(
      [{ thinking: "half", text: "So far", deltas: ["So far"], stall: true }, { text: "fine" }],
      model,
    );
    void nextEvent(agent, "text_delta").then(() => agent.abort());
    await agent.submit("go");
    expect((await agent.submit("ok")).answer).toBe("fine");
    expect(server.requests[1].messages[1]).toMatchObject({ text: "So far", thinking: [] });
  });

  it("holds no half of a character where a result was cut", async () => {
    const run = () => ({ output: `${"x".repeat(14_999)}${"😀".repeat(20_000)}y\ud800` });
    const loud = { name: "loud", description: "Says much", inputSchema: { type: "object" }, effect: "read", run };
    const { agent, server } = await served([call("loud"), { text: "fine" }], model, { tools: [loud] });
    expect((await agent.submit("go \udc00")).answer).toBe("fine");
    expect(server.requests[1].results[0]).toMatch(/x\n\[\d+ characters cut/);
  });

  it("never runs a cut-off call, tells the model, and gives up if that repeats", async () => {
    const cut = { ...call("write_file", { path: "n.txt", content: "abcdefgh".repeat(9) }), cutOff: true };
    const { agent, server, exists } = await served(() => cut, model);
    expect((await agent.submit("go")).error.message).toMatch(/cut off 3 times.*its own limit/);
    expect(server.requests[1].results[0]).toMatch(/cut off.*in parts/);
    expect(exists("n.txt")).toBe(false);
  });

  it("rejoins an answer that the output limit split", async () => {
    const { agent } = await served([{ text: "first half, ", cutOff: true }, { text: "second half" }], model);
    expect((await agent.submit("go")).answer).toBe("first half, second half");
  });

  it("stays replayable after arguments that are not an object", async () => {
    const calls = ["", "null", "[7]"].map((input) => ({ name: "list_directory", input }));
    const { agent, results } = await served([{ calls }, { text: "fine" }], model);
    expect((await agent.submit("go")).answer).toBe("fine");
    expect(results().map(({ isError }) => isError)).toEqual([false, true, true]);
  });

  it.each(MODELS.filter((other) => other !== model))(
    "moves to %s without foreign thinking or illegal ids",
    async (other) => {
      const calls = ["x.y:7", "z".repeat(90)].map((id) => ({ id, name: "list_directory", input: {} }));
      const { agent, server } = await served([{ thinking: "private", calls }, { text: "one" }, { text: "two" }], model);
      await agent.submit("go");
      agent.model = gatewayOn(server, other);
      expect((await agent.submit("again")).answer).toBe("two");
      expect(server.refusals).toEqual([]);
      expect(JSON.stringify(server.requests[2].body)).not.toContain("private");
    },
  );
});

describe("images", () => {
  it("that are too large never enter the history", async () => {
    const files = { "wide.png": png(9000, 2), "heavy.png": png(10, 10, 4_500_000) };
    const calls = Object.keys(files).map((path) => ({ name: "read_file", input: { path } }));
    const { agent, server, results } = await served([{ calls }, { text: "fine" }], "sonnet", { files });
    await agent.submit("go");
    expect(results().map(({ output }) => output)).toEqual([
      expect.stringContaining("9000×2"),
      expect.stringContaining("4.3 MB"),
    ]);
    expect(server.requests[1].messages.at(-1).images).toBe(0);
  });

  it("that the server refuses are swapped for a note", async () => {
    const refusal = { status: 400, message: "messages.2.content.0.image.source.base64: Could not process image" };
    const script = [call("read_file", { path: "a.png" }), refusal, { text: "fine" }];
    const { agent, server } = await served(script, "sonnet", { files: { "a.png": png(8, 8) } });
    expect((await agent.submit("go")).answer).toBe("fine");
    expect(server.requests[2].results[0]).toContain("[image removed");
  });

  it("go oldest first when the body is too large, and no body is sent twice", async () => {
    const script = ({ bytes, step }) => {
      if (bytes > 1_000_000) return { status: 413, message: "Request exceeds the maximum size" };
      return step < 6 ? call("read_file", { path: "a.png" }) : { text: "fine" };
    };
    const { agent, server, results } = await served(script, "sonnet", { files: { "a.png": png(8, 8, 200_000) } });
    expect((await agent.submit("go")).answer).toBe("fine");
    expect([results()[0].images, results()[5].images.length]).toEqual([undefined, 1]);
    expect(new Set(server.requests.map(({ bytes }) => bytes)).size).toBe(server.requests.length);
  });
});

it("drops all thinking for good once the server says that it is stale", async () => {
  const stale = { status: 400, message: "The thinking block is bound to a different conversation." };
  const { agent, server } = await served(
    [{ thinking: "t", ...call("list_directory") }, stale, { text: "fine" }],
    "sonnet",
  );
  expect((await agent.submit("go")).answer).toBe("fine");
  expect(server.requests.map(({ messages }) => messages[1]?.thinking.length)).toEqual([undefined, 1, 0]);
});

describe("any history, however damaged", () => {
  const text = fc.oneof(fc.constantFrom("", " \n", "\ud83d"), fc.string({ unit: "binary", maxLength: 4 }));
  const id = fc.constantFrom("a", "b", "a_1", "x.y:7", "x_y_7_1", "", "z".repeat(90));
  const textBlock = fc.record({ kind: fc.constant("text"), text });
  const reply = fc.oneof(
    textBlock,
    fc.record({ kind: fc.constant("thinking"), text, signature: fc.constantFrom(undefined, "s") }),
    fc.record({
      kind: fc.constant("tool_call"),
      id,
      name: fc.constantFrom("ok", "a.b", ""),
      input: fc.record({ text }),
    }),
  );
  const result = fc.record({ kind: fc.constant("tool_result"), callId: id, output: text, isError: fc.boolean() });
  const history = fc.array(
    fc.oneof(
      fc.record({ role: fc.constant("user"), blocks: fc.array(textBlock, { maxLength: 2 }) }),
      fc.record({
        role: fc.constant("assistant"),
        blocks: fc.array(reply, { maxLength: 4 }),
        origin: fc.constantFrom("here", "there"),
      }),
      fc.record({ role: fc.constant("tool"), blocks: fc.array(result, { maxLength: 3 }) }),
    ),
  );
  const model = { origin: "here", card: {} };

  it("becomes a valid request", () => {
    const isValid = (messages) => {
      const sent = new RequestWriter().toModelMessages(messages, model);
      const ids = sent.flatMap(({ blocks }) => blocks.flatMap((block) => block.id ?? []));
      expect([sent[0]?.role ?? "user", new Set(ids).size]).toEqual(["user", ids.length]);
      for (const [index, { role, blocks, origin }] of sent.entries()) {
        const calls = blocks.filter(({ kind }) => kind === "tool_call");
        const answers = sent[index + 1]?.role === "tool" ? sent[index + 1].blocks : [];
        expect(answers.map(({ callId }) => callId)).toEqual(calls.map((block) => block.id));
        expect(blocks.length).toBeGreaterThan(0);
        for (const block of blocks) {
          if (block.kind === "thinking") expect([role, origin, block.signature]).toEqual(["assistant", "here", "s"]);
          else if (block.kind === "tool_call")
            expect(`${block.id} ${block.name} ${block.input.text.isWellFormed()}`).toMatch(
              origin === "here" ? /^\S+ [\w-]+ true$/ : /^[\w-]{1,40} [\w-]+ true$/,
            );
          else
            expect([(block.text ?? block.output).trim() !== "", (block.text ?? block.output).isWellFormed()]).toEqual([
              true,
              true,
            ]);
        }
      }
    };
    fc.assert(fc.property(history, isValid), { seed: 1, numRuns: 300 });
  });

  it("is the same whether it is prepared at once or as it grows", () => {
    const isSame = (messages) => {
      const growing = [];
      const writer = new RequestWriter();
      for (const message of messages) {
        growing.push(message);
        expect(writer.toModelMessages(growing, model)).toEqual(
          new RequestWriter().toModelMessages([...growing], model),
        );
      }
    };
    fc.assert(fc.property(history, isSame), { seed: 14, numRuns: 300 });
  });

  it("keeps its start when it grows", () => {
    const keepsStart = (earlier, later) => {
      const before = new RequestWriter().toModelMessages(earlier, model);
      const turn = { role: "user", blocks: [{ kind: "text", text: "next" }] };
      expect(new RequestWriter().toModelMessages([...earlier, turn, ...later], model).slice(0, before.length)).toEqual(
        before,
      );
    };
    fc.assert(fc.property(history, history, keepsStart), { seed: 2, numRuns: 200 });
  });
});
