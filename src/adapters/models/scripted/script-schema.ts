const REPLIES = {
  type: "array",
  items: {
    type: "object",
    properties: {
      text: { type: "string" },
      thinking: { type: "string" },
      calls: {
        type: "array",
        items: {
          type: "object",
          properties: { name: { type: "string" }, input: { type: "object" } },
          required: ["name"],
          additionalProperties: false,
        },
      },
      usage: { type: "object", additionalProperties: { type: "number" }, required: ["inputTokens", "outputTokens"] },
      delayMs: { type: "number" },
      error: { type: "object", required: ["kind", "message"] },
    },
    additionalProperties: false,
  },
};

/** A script file: a list of replies, or an object with branches. */
export const SCRIPT_SCHEMA = {
  if: { type: "array" },
  // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
  then: REPLIES,
  else: {
    type: "object",
    properties: {
      replies: REPLIES,
      branches: {
        type: "array",
        items: {
          type: "object",
          properties: { when: { type: "string" }, replies: REPLIES },
          required: ["when", "replies"],
        },
      },
    },
    additionalProperties: false,
  },
};
