import { resumeConversation } from "../../domain/agent/resume.js";
import { Conversation } from "../../domain/conversation/conversation.js";
import { fail, ok } from "../../domain/result.js";
import { count, formatBytes, formatDuration } from "../../domain/text/amounts.js";
import type { Clock, Randomness } from "../../ports/clock.js";
import type {
  ConversationLog,
  ConversationState,
  ConversationStore,
  OpenFailure,
  StoredConversation,
} from "../../ports/conversation.js";
import type { Result } from "../../ports/result.js";

interface OpenerDeps {
  readonly store: ConversationStore;
  /** Takes the new conversation when another process holds `store`'s only file. */
  readonly fallbackStore: ConversationStore;
  readonly folder: string;
  readonly clock: Clock;
  readonly random: Randomness;
  notify(text: string, level?: "info"): void;
}

/** Hands out a folder's conversations, new or stored, and tells the user what it did. */
export class ConversationOpener {
  constructor(private readonly deps: OpenerDeps) {}

  list(limit: number) {
    return this.deps.store.list({ folder: this.deps.folder, limit });
  }

  /** `seed` makes it a fork. */
  async start(seed?: ConversationState, store = this.deps.store): Promise<Result<Conversation>> {
    const id = this.deps.random.id();
    const created = await store.create(id);
    if (!created.ok) return this.#afterFailure(created.error, store === this.deps.fallbackStore, seed);
    const { log, archivedAs } = created.value;
    if (archivedAs) this.deps.notify(`The previous conversation is kept in ${archivedAs}`, "info");
    return ok(Conversation.fresh(id, log, seed));
  }

  /** The given conversation, or else the folder's latest, or else a new one. */
  async resume(id?: string): Promise<Result<Conversation>> {
    const { store, folder, notify } = this.deps;
    const opened = await (id === undefined ? store.openLatest(folder) : store.open(id));
    if (opened.ok) return this.#announce(opened.value);
    if (opened.error.kind !== "missing") return this.#afterFailure(opened.error);
    if (id !== undefined) return fail(explain(opened.error));
    notify("This folder has no stored conversation, so this is a new one.", "info");
    return this.start();
  }

  /** Opens this id, or fails. It never falls back to a new conversation. */
  async open(id: string): Promise<Result<Conversation>> {
    const opened = await this.deps.store.open(id);
    return opened.ok ? this.#announce(opened.value) : fail(explain(opened.error));
  }

  /** The latest conversation, if it had this system prompt of the user's, or else a new one. */
  async resumeUnder(systemOverride: string | undefined): Promise<Result<Conversation>> {
    const opened = await this.deps.store.openLatest(this.deps.folder);
    if (!opened.ok) return opened.error.kind === "missing" ? this.start() : this.#afterFailure(opened.error);
    if (opened.value.state.systemOverride === systemOverride) return this.#announce(opened.value);
    this.deps.notify("The system prompt has changed, so this is a new conversation.");
    await opened.value.log.close();
    return this.start();
  }

  #announce({ state, log, summary, warnings }: StoredConversation & { log: ConversationLog }): Result<Conversation> {
    const { folder, clock, notify } = this.deps;
    const size = `${count(state.messages.length, "message")}, ${formatBytes(summary.bytes)}`;
    const age = formatDuration(Math.max(clock.now() - summary.updatedAt, 0));
    notify(`Resumed "${state.title}" (${size}, last used ${age} ago).`, "info");
    if (state.folder !== folder) notify(`It began in ${state.folder}, and now works in ${folder}.`);
    for (const warning of warnings) notify(warning);
    return ok(Conversation.resumed(state, log));
  }

  #afterFailure({ kind, message }: OpenFailure, isFallback = false, seed?: ConversationState) {
    if (kind !== "held" || isFallback) return fail(message);
    this.deps.notify(`${message}\nThis is a new conversation.`);
    return this.start(seed, this.deps.fallbackStore);
  }
}

function explain({ kind, message }: OpenFailure): string {
  return kind === "missing" ? `${message}. \`indusagi sessions --all\` lists them.` : message;
}

/** Gives an agent a conversation, with its stored settings. Returns what the user should be told of those. */
export async function resumeWithNotices(...args: Parameters<typeof resumeConversation>): Promise<Result<string[]>> {
  const resumed = await resumeConversation(...args);
  if (!resumed.ok) {
    const { model, cause } = resumed.error;
    return fail(`this conversation used ${model}, which can't be found: ${cause}. Choose one with --model.`);
  }
  const { model, mode, planning } = resumed.value;
  const notices = [
    model && `It stays on ${model}.`,
    mode && `Its mode stays ${mode}; --permissions changes that.`,
    planning && "It is read-only until its plan is approved: /plan approve, /plan off or --permissions.",
  ];
  return ok(notices.flatMap((notice) => notice || []));
}
