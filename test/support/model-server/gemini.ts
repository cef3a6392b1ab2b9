import { demand, digest, halves, onlyFields, sse, Transcript } from "./rules.js";

const STATUS_NAMES = { 400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED" };
const error = (code, message) => ({ error: { code, message, status: STATUS_NAMES[code] ?? "UNAVAILABLE" } });

export const gemini = {
  name: "gemini",
  path: /:streamGenerateContent$/,
  overflow: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
  error,
  errorEvent: (message) => sse(error(503, message)),

  read(body, path) {
    onlyFields(body, ["contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "safetySettings"]);
    const model = /models\/(.*):/.exec(path)[1];
    const transcript = new Transcript();
    for (const [index, { role, parts }] of body.contents.entries()) {
      demand(parts?.length > 0, `contents.${index}: parts must not be empty`);
      const firstCall = parts.find((part) => part.functionCall);
      demand(!firstCall || firstCall.thoughtSignature, "Function call is missing a thought_signature");
      const answers = parts.filter((part) => part.functionResponse).length;
      const asked = body.contents[index - 1]?.parts.filter((part) => part.functionCall).length ?? 0;
      demand(answers === asked, `contents.${index}: there must be as many function responses as function calls`);
      for (const part of parts) transcribe(part, role === "model" ? "assistant" : "user", transcript, model);
    }
    return {
      model,
      maxTokens: body.generationConfig?.maxOutputTokens,
      system: (body.systemInstruction?.parts ?? []).map(({ text }) => text).join("\n\n"),
      tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
      messages: transcript.messages,
    };
  },

  stream({ thinking, pieces, calls, usage, cutOff }, { model }) {
    const chunk = (parts, rest = {}, fields = {}) =>
      sse({ candidates: [{ content: { role: "model", parts }, index: 0, ...rest }], modelVersion: model, ...fields });
    // The signature carries the thinking, so that the view can show what was replayed.
    const thoughtSignature = Buffer.from(JSON.stringify([digest(model), thinking])).toString("base64");
    // A call arrives whole or not at all.
    const callParts = (cutOff ? calls.slice(0, -1) : calls).map(({ id, name, json }, index) => ({
      functionCall: { id, name, args: JSON.parse(json) },
      ...(index === 0 && { thoughtSignature }),
    }));
    const content = [
      ...halves(thinking ?? "").flatMap((text) => (text ? chunk([{ text, thought: true }]) : [])),
      ...pieces.map((text) => chunk([{ text }])),
      ...callParts.map((part) => chunk([part])),
    ];
    const thoughtsTokenCount = Math.floor(usage.outputTokens / 2);
    const usageMetadata = {
      promptTokenCount: usage.promptTokens,
      cachedContentTokenCount: usage.cacheReadTokens,
      candidatesTokenCount: usage.outputTokens - thoughtsTokenCount,
      thoughtsTokenCount,
    };
    const last = { text: "", ...(callParts.length === 0 && thinking !== undefined && { thoughtSignature }) };
    return { content, ending: [chunk([last], { finishReason: cutOff ? "MAX_TOKENS" : "STOP" }, { usageMetadata })] };
  },
};

function transcribe({ text, thought, thoughtSignature, inlineData, functionCall, functionResponse }, role, to, model) {
  if (thoughtSignature && thoughtSignature !== "skip_thought_signature_validator") {
    const signed = Buffer.from(thoughtSignature, "base64").toString();
    demand(signed.startsWith(`["${digest(model)}"`), "Corrupted thought signature.");
    const [, thinking] = JSON.parse(signed);
    if (thinking !== null) to.as(role).thinking.push(thinking);
  }
  demand(text !== "" || thoughtSignature, "Unable to submit request because it has an empty text parameter");
  if (text && !thought) to.say(role, text);
  if (inlineData) to.as(role).images++;
  if (functionCall) to.as(role).calls.push({ id: functionCall.id, name: functionCall.name, input: functionCall.args });
  if (!functionResponse) return;
  const { id, name, response, parts = [] } = functionResponse;
  demand(name, "function_response.name: Name cannot be empty.");
  to.as("tool").results.push({ callId: id, output: response.output ?? response.error, isError: "error" in response });
  to.as("tool").images += parts.length;
}
