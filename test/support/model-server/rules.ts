import { createHash } from "node:crypto";
import type { ViewMessage } from "./types.js";

/** A request that the real API would refuse. */
export class Refused extends Error {
  status;

  constructor(message, status = 400) {
    super(message);
    this.status = status;
  }
}

export function demand(condition, message, status?) {
  if (!condition) throw new Refused(message, status);
}

export function onlyFields(object, allowed) {
  for (const key of Object.keys(object)) demand(allowed.includes(key), `${key}: extra inputs are not permitted`);
}

export function digest(...parts) {
  return createHash("sha1").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

export function sse(data, name?) {
  return `${name ? `event: ${name}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
}

export function halves(text) {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(""), characters.slice(middle).join("")];
}

export function parseArguments(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refused("the arguments of a call are not valid JSON");
  }
}

/** Builds the view that is the same for every protocol. */
export class Transcript {
  messages: ViewMessage[] = [];

  /** The latest message, if it has this role, or else a new one. */
  as(role) {
    if (this.messages.at(-1)?.role !== role) {
      this.messages.push({ role, text: "", thinking: [], calls: [], results: [], images: 0 });
    }
    return this.messages.at(-1);
  }

  say(role, text) {
    const message = this.as(role);
    message.text += message.text ? `\n\n${text}` : text;
  }
}

/** The rules that all four APIs share. A model takes back the ids that it issued, whatever their form. */
export function checkConversation({ tools, messages }, issuedIds) {
  for (const name of tools) demand(/^[\w-]{1,64}$/.test(name), `tools: the name "${name}" does not match the pattern`);
  demand(new Set(tools).size === tools.length, "tools: names must be unique");
  demand(messages[0]?.role === "user", "messages: the first message must be the user's");

  const ids = new Set();
  for (const [index, { calls, results }] of messages.entries()) {
    for (const { id, name } of calls) {
      demand(
        /^[\w-]{1,40}$/.test(id) || issuedIds.has(id),
        `messages.${index}: the call id "${id}" does not match the pattern`,
      );
      demand(/^[\w-]{1,64}$/.test(name), `messages.${index}: the call name "${name}" does not match the pattern`);
      demand(!ids.has(id), `messages.${index}: call ids must be unique, and "${id}" is not`);
      ids.add(id);
      const answers = messages[index + 1]?.results.filter(({ callId }) => callId === id);
      demand(answers?.length === 1, `messages.${index}: the call "${id}" needs one result right after it`);
    }
    for (const { callId } of results) {
      const wasCalled = messages[index - 1]?.calls.some(({ id }) => id === callId);
      demand(wasCalled, `messages.${index}: the result for "${callId}" follows no such call`);
    }
  }
}

/** JSON.stringify escapes a surrogate only when it is alone. */
export function checkWellFormed(json) {
  if (!json.includes("\\ud")) return;
  JSON.parse(json, (_key, value) => {
    demand(typeof value !== "string" || value.isWellFormed(), "the body is not valid JSON: lone surrogate in a string");
    return value;
  });
}

/** OpenAI's rules for a strict schema, or with `mayBeOptional` Anthropic's. */
export function checkStrict(schema, mayBeOptional = false) {
  for (const keyword of ["minimum", "maximum", "exclusiveMinimum", "minLength", "oneOf", "allOf"]) {
    demand(!(keyword in schema), `Invalid schema: '${keyword}' is not permitted in a strict tool`);
  }
  if (schema.items) checkStrict(schema.items, mayBeOptional);
  if (![schema.type].flat().includes("object")) return;
  demand(schema.additionalProperties === false, "Invalid schema: 'additionalProperties' must be false");
  for (const [name, property] of Object.entries(schema.properties)) {
    demand(mayBeOptional || schema.required.includes(name), `Invalid schema: 'required' is missing '${name}'`);
    checkStrict(property, mayBeOptional);
  }
}
