import { OPENAI_ERRORS } from "./openai-chat.js";
import { checkStrict, demand, digest, halves, parseArguments, sse, Transcript } from "./rules.js";

const event = (type, fields) => sse({ type: `response.${type}`, ...fields }, `response.${type}`);
const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : content);
const textOf = (content) =>
  partsOf(content)
    .flatMap((part) => part.text ?? [])
    .join("\n\n");
const toolsOf = (body) =>
  [body, ...body.input.filter(({ type }) => type === "additional_tools")]
    .flatMap(({ tools = [] }) => tools)
    .flatMap((tool) => tool.tools ?? tool);
const imagesIn = (content) => partsOf(content).filter(({ type }) => type === "input_image").length;

export const openaiResponses = {
  name: "openai-responses",
  path: /\/responses$/,
  overflow: "Your input exceeds the context window of this model. Please adjust your input and try again.",
  error: OPENAI_ERRORS.error,
  errorEvent: (message) =>
    event("failed", { response: { status: "failed", error: { code: "server_error", message } } }),

  read(body) {
    demand(!(body.max_output_tokens < 16), "max_output_tokens: integer below minimum value 16");
    demand(!(body.reasoning && /^gpt-4/.test(body.model)), "Unsupported parameter: 'reasoning'");
    for (const tool of toolsOf(body)) if (tool.strict) checkStrict(tool.parameters);
    const transcript = new Transcript();
    const system = body.instructions ? [body.instructions] : [];
    for (const [index, item] of body.input.entries()) {
      checkPairing(body, index);
      if (item.type === "reasoning") {
        transcript.as("assistant").thinking.push(textOf(item.summary));
      } else if (item.type === "function_call" || item.type === "custom_tool_call") {
        const isCustom = item.type === "custom_tool_call";
        const prefix = isCustom ? "ctc" : "fc";
        demand(!item.id || item.id.startsWith(prefix), `input.${index}.id: expected an id that begins with ${prefix}`);
        // The real API says nothing, and withholds the reasoning that follows.
        demand(!item.id || item.status === "completed", `input.${index}: prefix_mismatch, the call lost its status`);
        transcript.as("assistant").calls.push({
          id: item.call_id,
          name: item.name,
          input: isCustom ? { input: item.input } : parseArguments(item.arguments),
        });
      } else if (item.type?.endsWith("call_output")) {
        const hasCall = body.input.some(
          ({ type, call_id }) => `${type}_output` === item.type && call_id === item.call_id,
        );
        demand(hasCall, `No tool call found for ${item.type} with call_id ${item.call_id}.`);
        transcript.as("tool").results.push({ callId: item.call_id, output: textOf(item.output), isError: false });
        transcript.as("tool").images += imagesIn(item.output);
      } else if (item.type === "additional_tools") {
        demand(item.role === "developer", `input.${index}.role: only developer is supported`);
      } else if (item.role === "system" || item.role === "developer") {
        system.push(textOf(item.content));
      } else if (item.role) {
        const text = textOf(item.content);
        demand(text.trim() || item.id || imagesIn(item.content) > 0, `input.${index}: the message must not be empty`);
        const wrongType = item.role === "user" ? "output_text" : "input_text";
        demand(!partsOf(item.content).some(({ type }) => type === wrongType), `input.${index}: invalid ${wrongType}`);
        if (text) transcript.say(item.role, text);
        transcript.as(item.role).images += imagesIn(item.content);
      }
    }
    return {
      model: body.model,
      maxTokens: body.max_output_tokens,
      system: system.join("\n\n"),
      tools: toolsOf(body).map(({ name, type }) => name ?? type),
      messages: transcript.messages,
    };
  },

  stream({ thinking, pieces, calls, usage, cutOff, serial }, { model, body }) {
    const content = [
      event("created", { response: { id: `resp_${serial}`, model, status: "in_progress", output: [] } }),
    ];
    const output = [];
    const add = (item, empty, deltaType, deltas) => {
      const place = { output_index: output.length };
      content.push(event("output_item.added", { ...place, item: { ...item, ...empty } }));
      for (const delta of deltas) content.push(event(`${deltaType}.delta`, { ...place, item_id: item.id, delta }));
      content.push(event("output_item.done", { ...place, item }));
      output.push(item);
    };
    // An id says whether the item was written after reasoning.
    const idOf = (prefix) => `${prefix}_${serial}_${output.length}${thinking === undefined ? "" : "_reasoned"}`;
    if (thinking !== undefined) {
      const id = `rs_${serial}`;
      const summary = [{ type: "summary_text", text: thinking }];
      const item = { type: "reasoning", id, summary, encrypted_content: digest(model, id) };
      add(item, { summary: [], encrypted_content: null }, "reasoning_summary_text", halves(thinking));
    }
    if (pieces.length > 0) {
      const parts = [{ type: "output_text", text: pieces.join(""), annotations: [] }];
      const phase = calls.length > 0 ? "commentary" : "final_answer";
      const item = { type: "message", id: idOf("msg"), role: "assistant", status: "completed", phase, content: parts };
      add(item, { content: [] }, "output_text", pieces);
    }
    for (const { id, name, json } of calls) {
      if (toolsOf(body).some((tool) => tool.type === "custom" && tool.name === name)) {
        const input = cutOff ? json : JSON.parse(json).input;
        const item = { type: "custom_tool_call", id: idOf("ctc"), call_id: id, name, input, status: "completed" };
        add(item, { input: "" }, "custom_tool_call_input", halves(input));
        continue;
      }
      const item = { type: "function_call", id: idOf("fc"), call_id: id, name, arguments: json, status: "completed" };
      add(item, { arguments: "" }, "function_call_arguments", halves(json));
    }
    const status = cutOff ? "incomplete" : "completed";
    const response = {
      id: `resp_${serial}`,
      status,
      incomplete_details: cutOff ? { reason: "max_output_tokens" } : null,
      output,
      usage: {
        input_tokens: usage.promptTokens,
        input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
        output_tokens: usage.outputTokens,
        output_tokens_details: { reasoning_tokens: Math.floor(usage.outputTokens / 2) },
        total_tokens: usage.promptTokens + usage.outputTokens,
      },
    };
    return { content, ending: [event(status, { response })] };
  },
};

function checkPairing({ input, model }, index) {
  const { type, id, encrypted_content } = input[index];
  if (type === "reasoning") {
    demand(encrypted_content === digest(model, id), `The encrypted content for item ${id} could not be verified.`);
    const isFollowed = input[index + 1]?.id?.endsWith("_reasoned");
    demand(isFollowed, `Item '${id}' of type 'reasoning' was provided without its required following item.`);
  } else if (id?.endsWith("_reasoned")) {
    demand(input[index - 1]?.id, `Item '${id}' was provided without its required 'reasoning' item.`);
  }
}
