import { delay } from "../../../domain/abort.js";
import { textOf } from "../../../domain/conversation/history.js";
import { fail, ok } from "../../../domain/result.js";
import type { AssistantBlock, JsonObject, Usage } from "../../../ports/message.js";
import type { DeltaListener, ModelCard, ModelFailure, ModelGateway, ModelRequest } from "../../../ports/model.js";
import type { Result } from "../../../ports/result.js";
import { systemClock } from "../../base/clock.js";

export interface ScriptedReply {
  readonly text?: string;
  readonly thinking?: string;
  readonly calls?: readonly { readonly name: string; readonly input?: JsonObject }[];
  readonly usage?: Usage;
  readonly delayMs?: number;
  /** Fails the request in place of answering it. */
  readonly error?: ModelFailure;
}

export interface BranchingScript {
  readonly replies?: readonly ScriptedReply[];
  /** A conversation takes the first branch whose `when` occurs in its first message. This is how teams are scripted. */
  readonly branches?: readonly { readonly when: string; readonly replies: readonly ScriptedReply[] }[];
}

/** In a list, a conversation's nth request gets the nth reply, so one script serves many conversations and resumes. */
export type Script =
  readonly ScriptedReply[] | BranchingScript | ((request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>);

const SCRIPTED_CARD: ModelCard = {
  provider: "scripted",
  id: "script",
  contextWindow: 200_000,
  maxOutputTokens: 32_000,
  price: { input: 0, output: 0 },
};

/** A model that replays a script offline. */
export function scriptedModel(script: Script, card: Partial<ModelCard> = {}): ModelGateway {
  return scriptedGateway({ ...SCRIPTED_CARD, ...card }, async () => ok(script));
}

/** `load` must check what it reads against `SCRIPT_SCHEMA`. */
export function scriptedGateway(card: ModelCard, load: () => Promise<Result<unknown>>): ModelGateway {
  let loading: ReturnType<typeof load> | undefined;
  return {
    card,
    origin: `scripted/${card.id}`,
    async invoke(request, onDelta, signal) {
      loading ??= load();
      const script = await loading;
      if (!script.ok) return fail({ kind: "fatal", message: script.error });
      const reply = await nextReply(script.value as Script, request);
      if (reply.delayMs) await delay(systemClock, reply.delayMs, signal);
      if (signal.aborted) return fail({ kind: "aborted", message: "stopped" });
      if (reply.error) return fail(reply.error);
      return ok({ blocks: await play(reply, onDelta), stop: "end", usage: reply.usage });
    },
  };
}

async function nextReply(script: Script, request: ModelRequest): Promise<ScriptedReply> {
  if (typeof script === "function") return script(request);
  const { replies = [], branches = [] }: BranchingScript = Array.isArray(script)
    ? { replies: script }
    : (script as BranchingScript);
  const opening = textOf(request.messages[0]);
  const chosen = branches.find(({ when }) => opening.includes(when))?.replies ?? replies;
  const step = request.messages.filter(({ role }) => role === "assistant").length;
  return chosen[step] ?? { error: { kind: "fatal", message: `the script has no reply ${step + 1}. Add one to it.` } };
}

async function play(reply: ScriptedReply, onDelta: DeltaListener): Promise<AssistantBlock[]> {
  const blocks: AssistantBlock[] = [];
  for (const kind of ["thinking", "text"] as const) {
    const text = reply[kind];
    if (!text) continue;
    await onDelta({ kind, text });
    blocks.push({ kind, text });
  }
  for (const { name, input = {} } of reply.calls ?? []) blocks.push({ kind: "tool_call", id: "", name, input });
  return blocks;
}
