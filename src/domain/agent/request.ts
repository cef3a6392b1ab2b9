import type {
  AssistantBlock,
  AssistantMessage,
  Message,
  ToolResultBlock,
  UserBlock,
  UserMessage,
} from "../../ports/message.js";
import type { ModelGateway } from "../../ports/model.js";
import { withoutThinking } from "./fold.js";
import { callsOf, pendingCalls } from "./history.js";
import { withoutImages } from "./images.js";

export const INTERRUPTED =
  "Interrupted before it gave a result. It may have run in part or in full, so check before you repeat it.";

/** Providers refuse a history that the user didn't begin, as when the line that held the first prompt is damaged. */
const LOST_PROMPT: Message = { role: "user", blocks: [{ kind: "text", text: "(The first prompt was lost.)" }] };

const PORTABLE_ID = /^[\w-]{1,40}$/;
const PORTABLE_NAME = /^[\w-]{1,64}$/;

type Recipient = Pick<ModelGateway, "origin" | "card">;

/** The start of a history that has been prepared before, and can no longer change. */
interface Prepared {
  readonly recipient: string;
  readonly usedIds: Set<string>;
  readonly messages: Message[];
  /** How many of the history's messages it covers. */
  covers: number;
}

/** A history only grows until it is replaced, so each request prepares only what is new. */
const prepared = new WeakMap<readonly Message[], Prepared>();

/**
 * Turns any history, however damaged, into messages that every provider accepts. It is deterministic, and a longer
 * history gives a longer list with the same start, so prompt caches hold.
 */
export function sendable(history: readonly Message[], model: Recipient): Message[] {
  const recipient = `${model.origin} ${model.card.vision}`;
  const known = prepared.get(history);
  const start =
    known?.recipient === recipient ? known : { recipient, usedIds: new Set<string>(), messages: [], covers: 0 };
  prepared.set(history, start);
  // A reply that lacks results may still gain them, so it is prepared afresh each time.
  const openFrom =
    pendingCalls(history).length > 0 ? history.findLastIndex(({ role }) => role === "assistant") : history.length;
  for (; start.covers < openFrom; start.covers++)
    start.messages.push(...prepare(history, start.covers, model, start.usedIds));
  const messages = start.messages.concat(
    openFrom < history.length ? prepare(history, openFrom, model, new Set(start.usedIds)) : [],
  );
  return messages[0]?.role === "assistant" ? [LOST_PROMPT, ...messages] : messages;
}

/** What one message becomes, with the results after it if it is a reply. */
function prepare(history: readonly Message[], index: number, model: Recipient, usedIds: Set<string>): Message[] {
  const pair = history.slice(index, index + 2);
  const [message, next] = model.card.vision === false ? withoutImages(pair, "this model can't see images") : pair;
  if (message?.role !== "assistant") return message?.role === "user" ? userTurn(message) : [];
  const own = message.origin === model.origin ? message : (withoutThinking(message) as AssistantMessage);
  return round(own, next?.role === "tool" ? next.blocks : [], usedIds);
}

function userTurn(message: UserMessage): Message[] {
  const blocks = message.blocks.flatMap((block): UserBlock[] => {
    if (block.kind === "image") return [block];
    return isBlank(block.text) ? [] : [{ kind: "text", text: block.text.toWellFormed() }];
  });
  return blocks.length > 0 ? [{ role: "user", blocks }] : [];
}

/** A reply, followed by exactly one result for each of its calls. */
function round(reply: AssistantMessage, stored: readonly ToolResultBlock[], usedIds: Set<string>): Message[] {
  const results: ToolResultBlock[] = [];
  const blocks = reply.blocks.flatMap((block): AssistantBlock[] => {
    if (block.kind === "thinking") return block.signature || block.native ? [block] : [];
    if (block.kind === "text") {
      return isBlank(block.text) && !block.native ? [] : [{ ...block, text: block.text.toWellFormed() }];
    }
    const id = portableId(block.id, usedIds);
    const {
      output: text = INTERRUPTED,
      isError = true,
      images,
    } = stored.find(({ callId }) => callId === block.id) ?? {};
    const output = isBlank(text) ? "(no output)" : text.toWellFormed();
    results.push({ kind: "tool_result", callId: id, output, isError, ...(images && { images }) });
    return [{ ...block, id, name: portableName(block.name), input: wellFormed(block.input) }];
  });
  const cleaned: Message = { ...reply, blocks };
  if (callsOf(cleaned).length > 0) return [cleaned, { role: "tool", blocks: results }];
  return blocks.some((block) => block.kind === "text" && !isBlank(block.text)) ? [cleaned] : [];
}

function portableId(id: string, usedIds: Set<string>): string {
  let portable = id;
  for (let suffix = usedIds.size; !PORTABLE_ID.test(portable) || usedIds.has(portable); suffix++) {
    portable = `${id.replace(/[^\w-]/g, "_").slice(0, 30)}_${suffix}`;
  }
  usedIds.add(portable);
  return portable;
}

function portableName(name: string): string {
  return PORTABLE_NAME.test(name) ? name : name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

/** Returns the same value when it holds no lone surrogate. */
function wellFormed<T>(value: T): T {
  if (isWellFormed(value)) return value;
  if (typeof value === "string") return value.toWellFormed() as T;
  if (Array.isArray(value)) return value.map(wellFormed) as T;
  return Object.fromEntries(Object.entries(value as object).map(wellFormed)) as T;
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value !== "object" || value === null) return true;
  return Object.keys(value).every((key) => key.isWellFormed()) && Object.values(value).every(isWellFormed);
}

function isBlank(text: string): boolean {
  return !/\S/.test(text);
}
