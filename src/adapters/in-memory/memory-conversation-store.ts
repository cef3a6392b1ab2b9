import { storedConversation } from "../../domain/conversation/fold.js";
import { checkNewId, matchId, noneInFolder, noSuchId } from "../../domain/conversation/ids.js";
import { fail, ok } from "../../domain/result.js";
import type {
  ConversationLog,
  ConversationState,
  ConversationStore,
  OpenFailure,
  StoredConversation,
} from "../../ports/conversation.js";
import type { Result } from "../../ports/result.js";

type OpenResult = Result<StoredConversation & { readonly log: ConversationLog }, OpenFailure>;

interface Entry {
  readonly state: ConversationState;
  readonly updatedAt: number;
}

/** Keeps the latest state of each conversation for as long as the store lives. */
export class MemoryConversationStore implements ConversationStore {
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  readonly #locked = new Set<string>();

  async create(id: string): Promise<Result<{ readonly log: ConversationLog }, OpenFailure>> {
    const free = checkNewId(id, () => this.#entries.has(id) || this.#locked.has(id));
    return free.ok ? ok({ log: this.#lock(id) }) : free;
  }

  async open(id: string): Promise<OpenResult> {
    const stored = await this.read(id);
    if (!stored.ok) return stored;
    const found = stored.value.state.id;
    if (this.#locked.has(found))
      return fail({ kind: "held", message: `conversation ${found} is in use by this process` });
    return ok({ ...stored.value, log: this.#lock(found) });
  }

  async read(id: string): Promise<Result<StoredConversation, OpenFailure>> {
    const match = matchId(id, [...this.#entries.keys()]);
    if (!match.ok) return match;
    const entry = this.#entries.get(match.value);
    return entry ? ok(describe(entry)) : fail(noSuchId(id));
  }

  async list({ folder, limit }: { readonly folder?: string; readonly limit?: number } = {}) {
    const wanted = [...this.#entries.values()].filter(({ state }) => folder === undefined || state.folder === folder);
    const newest = wanted.reverse().slice(0, limit);
    return newest.map((entry) => describe(entry).summary);
  }

  async openLatest(folder: string): Promise<OpenResult> {
    const [latest] = await this.list({ folder, limit: 1 });
    return latest ? this.open(latest.id) : fail(noneInFolder(folder));
  }

  #lock(id: string): ConversationLog {
    let closed = false;
    this.#locked.add(id);
    return {
      append: async (_record, after) => {
        if (closed) return fail(`can't write conversation ${id}: it has been closed`);
        this.#entries.delete(id);
        this.#entries.set(id, { state: detached({ ...after, id }), updatedAt: Date.now() });
        return ok();
      },
      close: async () => {
        if (!closed) this.#locked.delete(id);
        closed = true;
      },
    };
  }
}

/** The message list is the one part of a state that the fold changes in place. */
function detached(state: ConversationState): ConversationState {
  return { ...state, messages: [...state.messages] };
}

function describe({ state, updatedAt }: Entry): StoredConversation {
  const bytes = new TextEncoder().encode(JSON.stringify(state)).length;
  return storedConversation(detached(state), { updatedAt, bytes });
}
