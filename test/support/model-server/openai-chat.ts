import { checkStrict, demand, halves, parseArguments, sse, Transcript } from "./rules.js";

export const OPENAI_ERRORS = {
  error: (status, message) => ({
    error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", param: null, code: null },
  }),
  errorEvent: (message) => sse({ error: { message, type: "server_error" } }),
};

const partsOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

export const openaiChat = {
  name: "openai-chat",
  path: /\/chat\/completions$/,
  overflow: "This model's maximum context length is 128000 tokens. However, your messages resulted in 150000 tokens.",
  ...OPENAI_ERRORS,

  read(body) {
    demand(body.tools?.length !== 0, "tools: empty array");
    demand(!(body.tools && /^gpt-6/.test(body.model)), "Function tools with reasoning need /v1/responses");
    for (const tool of body.tools ?? []) if (tool.function.strict) checkStrict(tool.function.parameters);
    const transcript = new Transcript();
    const system = [];
    for (const [index, message] of body.messages.entries()) {
      const { role, tool_calls: calls } = message;
      const parts = partsOf(message.content);
      const text = parts.flatMap((part) => part.text ?? []).join("\n\n");
      const images = parts.filter(({ type }) => type === "image_url").length;
      demand(role === "user" || images === 0, `messages.${index}: image URLs are only allowed for the role 'user'`);
      demand(text.trim() || images > 0 || calls, `messages.${index}: the message must not be empty`);
      demand(calls?.length !== 0, `messages.${index}.tool_calls: empty array`);
      if (role === "system" || role === "developer") system.push(text);
      else if (role === "tool") {
        transcript.as(role).results.push({ callId: message.tool_call_id, output: text, isError: false });
      } else {
        if (text) transcript.say(role, text);
        const view = transcript.as(role);
        view.images += images;
        if (message.reasoning_content) view.thinking.push(message.reasoning_content);
        for (const { id, function: call } of calls ?? []) {
          view.calls.push({ id, name: call.name, input: parseArguments(call.arguments) });
        }
        const lacksReasoning =
          role === "assistant" && /^(kimi-)?k3/.test(body.model) && !("reasoning_content" in message);
        demand(!lacksReasoning, `messages.${index}: reasoning_content is missing in an assistant message`);
      }
    }
    return {
      model: body.model,
      maxTokens: body.max_completion_tokens ?? body.max_tokens,
      system: system.join("\n\n"),
      tools: (body.tools ?? []).map((tool) => tool.function.name),
      messages: transcript.messages,
    };
  },

  stream({ thinking, pieces, calls, usage, cutOff }, { body, model }) {
    const base = { id: "chatcmpl-1", object: "chat.completion.chunk", created: 0, model };
    const chunk = (delta, finish_reason = null) => sse({ ...base, choices: [{ index: 0, delta, finish_reason }] });
    const content = [
      chunk({ role: "assistant", content: "" }),
      ...halves(thinking ?? "").flatMap((piece) => (piece ? chunk({ reasoning_content: piece }) : [])),
      ...pieces.map((piece) => chunk({ content: piece })),
      ...calls.flatMap(({ id, name, json }, index) => [
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...halves(json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const counts = {
      prompt_tokens: usage.promptTokens,
      completion_tokens: usage.outputTokens,
      total_tokens: usage.promptTokens + usage.outputTokens,
      prompt_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    };
    const ending = [
      chunk({}, cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
      ...(body.stream_options?.include_usage || /^mistral/.test(model)
        ? [sse({ ...base, choices: [], usage: counts })]
        : []),
      "data: [DONE]\n\n",
    ];
    return { content, ending };
  },
};
