import { createHash } from "node:crypto";
import { Ajv2020 } from "ajv/dist/2020.js";
import { checkStrict, demand, digest, halves, onlyFields, sse, Transcript } from "./rules.js";

const FIELDS =
  "model max_tokens stream system tools tool_choice messages thinking output_config metadata cache_control anthropic_version context_management".split(
    " ",
  );
const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const isSchema = new Ajv2020().getSchema("https://json-schema.org/draft/2020-12/schema");
const event = (type, fields = {}) => sse({ type, ...fields }, type);
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (blocks) => blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n");

export const anthropic = {
  name: "anthropic",
  path: /\/v1\/messages$|:streamRawPredict$/,
  overflow: "prompt is too long: 1200000 tokens > 1000000 maximum",
  error: (status, message) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }),
  errorEvent: (message) => event("error", { error: { type: "overloaded_error", message } }),

  read(body, path, headers) {
    onlyFields(body, FIELDS);
    demand(body.max_tokens >= 1, "max_tokens: field required");
    const budget = body.thinking?.budget_tokens;
    demand(
      budget === undefined || (budget >= 1024 && budget < body.max_tokens),
      "thinking.budget_tokens: out of range",
    );
    demand(body.messages.at(-1)?.role !== undefined, "messages: at least one message is required");
    if (budget) checkOpening(body.messages);
    const isOldOnBedrock = /anthropic\.claude-\w+-4-[1-6]/.test(body.model);
    demand(!isOldOnBedrock || headers["anthropic-version"] === "2023-06-01", "anthropic-version: not supported");
    const system = blocksOf(body.system);
    const tools = body.tools ?? [];
    for (const { name, input_schema: schema, strict } of tools) {
      if (strict) checkStrict(schema, true);
      demand(schema?.type === "object", `tools.${name}.input_schema: the root must be an object`);
      demand(!(schema.anyOf || schema.oneOf || schema.allOf), `tools.${name}.input_schema: no combinators at the root`);
      demand(isSchema(schema), `tools.${name}.input_schema: it must match JSON Schema draft 2020-12`);
    }
    const blocks = [...system, ...body.messages.flatMap(({ content }) => blocksOf(content))];
    for (const block of blocks) checkBlock(block);
    const markers = [body, ...tools, ...blocks].filter((part) => part.cache_control).length;
    demand(markers <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${markers}.`);
    if (blocks.some(({ type }) => type === "thinking")) bindThinking(body);
    return {
      model: body.model ?? /models\/(.*):/.exec(path)?.[1],
      maxTokens: body.max_tokens,
      system: textOf(system),
      tools: tools.map(({ name }) => name),
      messages: transcribe(body.messages),
    };
  },

  stream({ thinking, pieces, calls, usage, cutOff }, { body, model }) {
    const counts = {
      input_tokens: usage.inputTokens,
      cache_read_input_tokens: usage.cacheReadTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
      output_tokens: 1,
    };
    const message = { id: "msg_1", type: "message", role: "assistant", model, content: [], usage: counts };
    const content = [event("message_start", { message }), event("ping")];
    let index = 0;
    const block = (start, deltas) => {
      content.push(event("content_block_start", { index, content_block: start }));
      for (const delta of deltas) content.push(event("content_block_delta", { index, delta }));
      content.push(event("content_block_stop", { index: index++ }));
    };
    if (thinking !== undefined) {
      block({ type: "thinking", thinking: "", signature: "" }, [
        ...halves(thinking).map((piece) => ({ type: "thinking_delta", thinking: piece })),
        { type: "signature_delta", signature: `${digest(body.model, thinking)}.${bindThinking(body)}` },
      ]);
    }
    const textDeltas = pieces.map((text) => ({ type: "text_delta", text }));
    if (pieces.length > 0) block({ type: "text", text: "" }, textDeltas);
    for (const { id, name, json } of calls) {
      const deltas = halves(json).map((partial_json) => ({ type: "input_json_delta", partial_json }));
      block({ type: "tool_use", id, name, input: {} }, deltas);
    }
    const delta = { stop_reason: cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn" };
    const totals = { input_tokens: null, output_tokens: usage.outputTokens };
    return { content, ending: [event("message_delta", { delta, usage: totals }), event("message_stop")] };
  },
};

function checkOpening(messages) {
  const isResult = ({ type }) => type === "tool_result";
  const asked = messages.findLastIndex(({ role, content }) => role === "user" && !blocksOf(content).some(isResult));
  const [opening] = blocksOf(messages[asked + 1]?.content);
  demand(!opening || /thinking/.test(opening.type), "a final assistant message must start with a thinking block");
}

function checkBlock(block) {
  if (block.type === "text") demand(block.text.trim(), "text content blocks must contain non-whitespace text");
  if (block.type === "thinking") demand(!block.cache_control, "thinking.cache_control: extra inputs are not permitted");
  if (block.type === "tool_use") demand(block.input?.constructor === Object, "tool_use.input: must be an object");
  if (block.type !== "tool_result") return;
  if (Array.isArray(block.content)) block.content.forEach(checkBlock);
  if (!block.is_error) return;
  demand(block.content?.length, "tool_result: content cannot be empty if is_error is true");
  demand(!blocksOf(block.content).some(({ type }) => type !== "text"), "tool_result: an error may hold text only");
}

function transcribe(messages) {
  const transcript = new Transcript();
  for (const [index, { role, content }] of messages.entries()) {
    demand(content.length > 0, `messages.${index}: all messages must have non-empty content`);
    if (role === "system") continue;
    for (const block of blocksOf(content)) {
      if (block.type === "text") transcript.say(role, block.text);
      if (block.type === "image") transcript.as(role).images++;
      if (block.type === "thinking") transcript.as(role).thinking.push(block.thinking);
      if (block.type === "tool_use")
        transcript.as(role).calls.push({ id: block.id, name: block.name, input: block.input });
      if (block.type !== "tool_result") continue;
      const parts = blocksOf(block.content);
      const message = transcript.as("tool");
      message.results.push({ callId: block.tool_use_id, output: textOf(parts), isError: block.is_error === true });
      message.images += parts.filter(({ type }) => type === "image").length;
    }
  }
  return transcript.messages;
}

/**
 * Checks that each thinking block still has the prefix that it was written after, and returns the binding for the
 * next one. Thinking may be dropped from the start of a history or from its end, but not from the middle.
 */
function bindThinking(body) {
  const prefix = createHash("sha1");
  const absorb = (role, block) => prefix.update(JSON.stringify([role, { ...block, cache_control: undefined }]));
  for (const part of [...(body.tools ?? []), ...blocksOf(body.system)]) absorb("system", part);
  const binding = () => prefix.copy().digest("hex").slice(0, 16);
  let previous = "none";

  for (const [index, { role, content }] of body.messages.entries()) {
    for (const block of blocksOf(content)) {
      if (block.type !== "thinking") {
        absorb(role, block);
        continue;
      }
      const [seal, boundTo, follows] = String(block.signature).split(".");
      demand(
        seal === digest(body.model, block.thinking),
        `messages.${index}: Invalid \`signature\` in \`thinking\` block`,
      );
      const isIntact = boundTo === binding() && (previous === "none" || previous === follows);
      demand(isIntact, `messages.${index}: this \`thinking\` block is bound to a different conversation`);
      previous = boundTo;
    }
  }
  return `${binding()}.${previous}`;
}
