import { setTimeout as sleep } from "node:timers/promises";
import type { AgentApi } from "../../domain/agent/api.js";
import { type Input, isBlank, readInput } from "../../domain/agent/input.js";
import { wholeHistory } from "../../domain/conversation/history.js";
import { isId } from "../../domain/conversation/ids.js";
import { fail, ok } from "../../domain/result.js";
import type { ConversationState, ConversationStore, OpenFailure } from "../../ports/conversation.js";
import type { RunEvent } from "../../ports/events.js";
import type { Result } from "../../ports/result.js";
import { type ChatEnd, endOf, entriesOf } from "./chat-events.js";
import { type ChatView, chatStream } from "./chat-stream.js";
import { LiveRun } from "./live-run.js";

/** How often a conversation that another process is writing is read again. */
const POLL_MS = 500;
/** A follower holds a conversation for a moment, to learn that nobody else does. A sender outwaits that. */
const HELD_RETRY_MS = [20, 60, 200];

/** Why a request was turned down, with the HTTP status that says so. The message is fit for the client. */
export interface ChatRefusal {
  readonly status: 400 | 404 | 409 | 503;
  readonly message: string;
}

export type ChatReply = Result<ReadableStream<Uint8Array>, ChatRefusal>;

/** Stored conversations for browsers. Any process on the same store can take any request. */
export interface ChatService extends AsyncDisposable {
  /**
   * Starts a run, and gives its events once the input is stored. The run goes on if the client leaves. Without input, it
   * carries on with an interrupted turn.
   */
  send(id: string, input?: Input): Promise<ChatReply>;
  /** The events after `lastEventId`, or all of them, up to the end of the run that is active in any process. */
  follow(id: string, lastEventId?: string | null): Promise<ChatReply>;
  /** Stops the conversation's run. False if it has none in this process. */
  abort(id: string): boolean;
  /** Interrupts this process's runs, and frees their conversations for another process to carry on. */
  close(): Promise<void>;
}

export interface ChatDeps {
  readonly store: ConversationStore;
  /** An agent on the conversation with this id, which may be new. */
  openAgent(id: string): Promise<Result<AgentApi, OpenFailure>>;
  onEvent(event: RunEvent, id: string): unknown;
  /** Hears what the client isn't told: the store's failures, and bugs. */
  onError(error: unknown, id: string): void;
  onClose(): Promise<void>;
}

const BUSY = fail<ChatRefusal>({ status: 409, message: "This conversation is still answering." });
const MISSING = fail<ChatRefusal>({ status: 404, message: "There is no such conversation." });
const STALE = fail<ChatRefusal>({ status: 409, message: "No approval with that id is waiting." });
const UNAVAILABLE = fail<ChatRefusal>({ status: 503, message: "The conversation can't be used now. Try again." });

export class StoredChats implements ChatService {
  readonly #runs = new Map<string, LiveRun>();
  /** The requests that are opening a conversation, and the runs. `close` waits for them. */
  readonly #underWay = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(private readonly deps: ChatDeps) {}

  async send(id: string, input?: Input): Promise<ChatReply> {
    const refusal = refusalOf(id, input);
    if (refusal) return fail({ status: 400, message: refusal });
    if (this.#isClosed) return UNAVAILABLE;
    return this.#runs.has(id) ? BUSY : this.#track(this.#start(id, input));
  }

  async follow(id: string, lastEventId?: string | null): Promise<ChatReply> {
    let first: Result<ChatView, ChatRefusal> | undefined = isId(id) ? await this.#look(id) : MISSING;
    if (!first.ok) return first;
    let live: LiveRun | undefined;
    const look = async () => {
      const view = live ? ok(live) : (first ?? (await this.#look(id)));
      first = undefined;
      if (!view.ok) throw new Error(view.error.message);
      if (view.value instanceof LiveRun) live = view.value;
      return view.value;
    };
    return ok(chatStream(look, lastEventId || undefined, Boolean(lastEventId)));
  }

  abort(id: string): boolean {
    this.#runs.get(id)?.agent.abort();
    return this.#runs.has(id);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const run of this.#runs.values()) run.interrupt();
    await Promise.allSettled(this.#underWay);
    await this.deps.onClose();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#underWay.add(work);
    return work.finally(() => this.#underWay.delete(work));
  }

  async #start(id: string, input: Input | undefined): Promise<ChatReply> {
    const opened = await this.#open(id);
    if (!opened.ok) return opened.error.kind === "held" ? BUSY : this.#unavailable(opened.error, id);

    const agent = opened.value;
    const refusal = this.#isClosed ? UNAVAILABLE : mismatchOf(input, agent);
    if (refusal) return agent.close().then(() => refusal);
    const run = new LiveRun(agent);
    const lastId = run.entries.at(-1)?.id;
    await new Promise<void>((begun) => void this.#track(this.#run(id, run, input, begun)).finally(begun));
    return ok(chatStream(async () => run, lastId));
  }

  async #open(id: string): Promise<Result<AgentApi, OpenFailure>> {
    for (const ms of HELD_RETRY_MS) {
      const opened = await this.deps.openAgent(id);
      if (opened.ok || opened.error.kind !== "held") return opened;
      await sleep(ms);
    }
    return this.deps.openAgent(id);
  }

  async #run(id: string, run: LiveRun, input: Input | undefined, begun: () => void): Promise<void> {
    const report = (thrown: unknown): undefined => void this.deps.onError(thrown, id);
    const onEvent = (event: RunEvent) => {
      run.hear(event);
      if (event.kind === "snapshot") begun();
      return this.deps.onEvent(event, id);
    };
    this.#runs.set(id, run);
    const outcome = await run.agent.submit(input, { approvals: "later", onEvent }).catch(report);
    await run.keepTurnOpen(outcome).catch(report);
    await run.agent.close().catch(report);
    if (this.#runs.get(id) === run) this.#runs.delete(id);
    run.finish(outcome);
  }

  async #look(id: string): Promise<Result<ChatView, ChatRefusal>> {
    if (this.#isClosed) return UNAVAILABLE;
    const live = this.#runs.get(id);
    if (live) return ok(live);
    const { store } = this.deps;
    const read = await store.read(id);
    if (!read.ok) return read.error.kind === "missing" ? MISSING : this.#unavailable(read.error, id);
    const { state } = read.value;
    // A store also takes the start of an id, and "user-1" must never show "user-12".
    if (state.id !== id) return MISSING;
    const end = endOf(state.messages, state.approval);
    if (end.kind !== "interrupted") return ok(viewOf(state, end));

    const opened = await store.open(id);
    if (!opened.ok) return ok(viewOf(state));
    await opened.value.log.close();
    const { messages, approval } = opened.value.state;
    return ok(viewOf(opened.value.state, endOf(messages, approval)));
  }

  #unavailable(cause: OpenFailure, id: string) {
    this.deps.onError(new Error(cause.message, { cause }), id);
    return UNAVAILABLE;
  }
}

function viewOf(state: ConversationState, end?: ChatEnd): ChatView {
  return { entries: entriesOf(wholeHistory(state)), draft: "", end, changed: () => sleep(POLL_MS) };
}

/** Why the conversation can't take this input. */
function mismatchOf(input: Input | undefined, { conversation }: AgentApi) {
  if (input === undefined && !conversation.begun) return MISSING;
  const { answer } = readInput(input);
  return answer && answer.approval !== conversation.state.approval?.id ? STALE : undefined;
}

/** Both come from a client. */
function refusalOf(id: string, input: Input | undefined): string | undefined {
  if (!isId(id)) return 'A conversation\'s id has up to 128 letters, digits, "_", "-" and ".".';
  try {
    const turn = readInput(input);
    // A note passes for the runtime's own words, and no page would show it.
    if (turn.blocks?.some((block) => "note" in block)) return "A prompt's block can't be a note.";
    return isBlank(turn) ? "The prompt is empty." : undefined;
  } catch {
    return "Send a prompt, or the answer to an approval.";
  }
}
