import { GoogleGenAI } from "@google/genai";
import { expect, test } from "vitest";
import { answered, model, READ_TOOL, user } from "./harness.js";

const env = { GEMINI_API_KEY: "k" };
const IMAGE = { kind: "image", mediaType: "image/png", data: "AAAA" };
const chunk = (parts, finishReason?) => ({ candidates: [{ content: { parts }, finishReason }] });

test("Google's own SDK sends the same request, and reads the same reply", async () => {
  const step = { thinking: "Hm", text: "Reading", calls: [{ id: "c", name: "read_file", input: { path: "x" } }] };
  const { ask, server } = await model("gemini-4-neon", () => step, { env });
  await ask({ effort: "max", messages: [user("Hi", IMAGE), ...answered((await ask()).value, { images: [IMAGE] })] });
  const ours = server.requests[1];
  const { contents, generationConfig, ...config } = ours.body;

  const sdk = new GoogleGenAI({ apiKey: "k", httpOptions: { baseUrl: server.url } });
  const stream = await sdk.models.generateContentStream({
    model: ours.model,
    contents,
    config: { ...config, ...generationConfig },
  });
  const calls = [];
  for await (const response of stream)
    calls.push(...(response.candidates[0].content.parts[0].functionCall ? response.functionCalls : []));
  expect(calls).toEqual([{ id: "c", name: "read_file", args: { path: "x" } }]);
  expect(server.requests[2].path).toBe(ours.path);
  expect(server.requests[2].body).toMatchObject(ours.body);
  expect(generationConfig.thinkingConfig.thinkingLevel).toBe("XHIGH");
});

test("a signature on an empty part stays with the text before it, or in a block of its own", async () => {
  const signed = { text: "", thoughtSignature: "s" };
  const script = [
    [{ text: "Hi" }, signed],
    [{ functionCall: { name: "a" } }, signed],
  ].map((parts) => ({ raw: [chunk(parts, "STOP")] }));
  const { ask } = await model("gemini-4-neon", script, { env });
  const native = { thoughtSignature: "s" };
  expect((await ask()).value.blocks).toEqual([{ kind: "text", text: "Hi", native }]);
  expect((await ask()).value.blocks).toEqual([
    { kind: "tool_call", id: "", name: "a", input: {} },
    { kind: "thinking", text: "", native },
  ]);
});

test.each([
  [chunk([], "SAFETY"), "fatal"],
  [{ promptFeedback: { blockReason: "OTHER" } }, "fatal"],
  [chunk([], "MALFORMED_FUNCTION_CALL"), "transient"],
  [chunk([], "MISSING_THOUGHT_SIGNATURE"), "stale_thinking"],
])("%j is %s", async (last, kind) => {
  const { ask } = await model("gemini-4-neon", [{ raw: [last] }], { env });
  expect((await ask()).error.kind).toBe(kind);
});

test("a tool whose name starts with a digit is renamed there and back", async () => {
  const { ask, server } = await model("gemini-4-neon", [{ calls: [{ name: "_3d__render" }] }], { env });
  const reply = await ask({ tools: [{ ...READ_TOOL, name: "3d__render" }] });
  expect([server.requests[0].tools, reply.value.blocks[0].name]).toEqual([["_3d__render"], "3d__render"]);
});

test("a const, which Gemini ignores, goes as an enum, and a property of that name stays", async () => {
  const { ask, server } = await model("gemini-4-neon", [{ text: "Ok" }], { env });
  const schemaWith = (kind) => ({ type: "object", properties: { kind, const: { type: "string" } } });
  await ask({ tools: [{ ...READ_TOOL, inputSchema: schemaWith({ const: "circle" }) }] });
  const [declared] = server.requests[0].body.tools[0].functionDeclarations;
  expect(declared.parametersJsonSchema).toEqual(schemaWith({ enum: ["circle"] }));
});

test("a model from the settings is never sent a thinking level that Gemini lacks", async () => {
  const providers = { google: { models: [{ id: "gemini-5", thinking: "effort" }] } };
  const { ask, server } = await model("gemini-5", [{ text: "Ok" }], { env, providers });
  await ask({ effort: "max" });
  expect(server.requests[0].body.generationConfig.thinkingConfig.thinkingLevel).toBe("HIGH");
});
