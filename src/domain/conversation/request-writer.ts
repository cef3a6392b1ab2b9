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
import { asSent, type Marks } from "./pruning.js";

export const INTERRUPTED =
  "Interrupted before it gave a result. It may have run in part or in full, so check before you repeat it.";

/** Providers refuse a history that the user didn't begin, as when the line that held the first prompt is damaged. */
const LOST_PROMPT = "(The first prompt was lost.)";

const PORTABLE_ID = /^[\w-]{1,40}$/;
const OWN_ID = /^\P{Cs}+$/u;
const PORTABLE_NAME = /^[\w-]{1,64}$/;

type Recipient = Pick<ModelGateway, "origin" | "card">;

/** Writes one conversation's requests. A history only grows until it is replaced, so only what is new is prepared. */
export class RequestWriter {
  #history: readonly Message[] | undefined;
  #recipient = "";
  #usedIds = new Set<string>();
  /** The start of the request, which can no longer change, and how many of the history's messages it covers. */
  #settled: Message[] = [];
  #covered = 0;

  /**
   * Turns any history, however damaged, into messages that every provider accepts. It is deterministic, and a longer
   * history gives a longer list with the same start, so prompt caches hold.
   */
  toModelMessages(history: readonly Message[], model: Recipient, marks: Marks = {}): Message[] {
    const recipient = `${model.origin} ${model.card.vision} ${marks.pruned} ${marks.clipped?.upTo}`;
    if (history !== this.#history || recipient !== this.#recipient) this.#restart(history, recipient);
    const pairAt = (index: number) =>
      history.slice(index, index + 2).map((message, next) => asSent(message, index + next, history[index], marks));
    // A reply that lacks results may still gain them, so it is prepared afresh each time.
    const openFrom =
      pendingCalls(history).length > 0 ? history.findLastIndex(({ role }) => role === "assistant") : history.length;
    for (; this.#covered < openFrom; this.#covered++) {
      this.#settled.push(...prepare(pairAt(this.#covered), model, this.#usedIds));
    }
    const open = openFrom < history.length ? prepare(pairAt(openFrom), model, new Set(this.#usedIds)) : [];
    if ((this.#settled[0] ?? open[0])?.role === "assistant") {
      this.#settled.unshift({ role: "user", blocks: [{ kind: "text", text: LOST_PROMPT }] });
    }
    return this.#settled.concat(open);
  }

  #restart(history: readonly Message[], recipient: string): void {
    this.#history = history;
    this.#recipient = recipient;
    this.#usedIds = new Set();
    this.#settled = [];
    this.#covered = 0;
  }
}

/** What the first of two neighbouring messages becomes, with the results after it if it is a reply. */
function prepare(pair: readonly Message[], model: Recipient, usedIds: Set<string>): Message[] {
  const [message, next] = model.card.vision === false ? withoutImages(pair, "this model can't see images") : pair;
  if (message?.role !== "assistant") return message?.role === "user" ? userTurn(message) : [];
  const isOwn = message.origin === model.origin;
  // A model may depend on its own ids: they can name the tool, or carry a signature.
  const idFor = (id: string) => freeId(id, isOwn ? OWN_ID : PORTABLE_ID, usedIds);
  const reply = isOwn ? message : (withoutThinking(message) as AssistantMessage);
  return round(reply, next?.role === "tool" ? next.blocks : [], idFor);
}

function userTurn(message: UserMessage): Message[] {
  const { addsTools } = message;
  const blocks = message.blocks.flatMap((block): UserBlock[] => {
    if (block.kind === "image") return [block];
    return isBlank(block.text) ? [] : [{ kind: "text", text: block.text.toWellFormed() }];
  });
  return blocks.length > 0 ? [{ role: "user", blocks, ...(addsTools && { addsTools }) }] : [];
}

/** A reply, followed by exactly one result for each of its calls. */
function round(reply: AssistantMessage, stored: readonly ToolResultBlock[], idFor: (id: string) => string): Message[] {
  const results: ToolResultBlock[] = [];
  const blocks = reply.blocks.flatMap((block): AssistantBlock[] => {
    if (block.kind === "thinking") return block.signature || block.native ? [block] : [];
    if (block.kind === "text") {
      return isBlank(block.text) && !block.native ? [] : [{ ...block, text: block.text.toWellFormed() }];
    }
    const id = idFor(block.id);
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

function freeId(id: string, allowed: RegExp, usedIds: Set<string>): string {
  let free = id;
  for (let suffix = usedIds.size; !allowed.test(free) || usedIds.has(free); suffix++) {
    free = `${id.replace(/[^\w-]/g, "_").slice(0, 30)}_${suffix}`;
  }
  usedIds.add(free);
  return free;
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
