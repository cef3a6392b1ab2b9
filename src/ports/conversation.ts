import type { AssistantMessage, Message, TaskItem, ToolResultBlock, Usage, UserMessage } from "./message.js";
import type { ApprovalDecision, PendingApproval, PermissionMode } from "./permission.js";
import type { Result } from "./result.js";
import type { ToolDescriptor } from "./tool.js";

/** What the model has been told about its surroundings. */
export interface EnvironmentContext {
  readonly folder: string;
  readonly platform: string;
  readonly date: string;
  /** What the permission mode lets the model do. */
  readonly rights?: string;
  /** The branch, and the state of the tree. */
  readonly git?: string;
  /** The rules files and the skill list, as they appear in the prompt. */
  readonly rules: string;
}

export interface Spending {
  readonly usage: Usage;
  /** US dollars, for the requests whose model has a price. */
  readonly cost: number;
}

/** The user's settings, which are restored when the conversation is resumed. */
export interface SessionSettings {
  readonly model: string;
  readonly mode: PermissionMode;
  readonly planning: boolean;
  readonly teams: boolean;
  /** Set once the user has allowed all edits. Only an embedded agent restores it. */
  readonly allowsEdits?: boolean;
}

export interface StoredApproval extends PendingApproval {
  /** The changing call that asked before it began. A refusal closes it, even if it would no longer need to ask. */
  readonly call?: string;
  /** The digests of the files that the model had read, by path, since a write is refused for any other file. */
  readonly reads: Readonly<Record<string, string>>;
  /** Earlier answers that the waiting calls will need again, each under the hash of its question. */
  readonly answers: readonly { readonly question: string; readonly decision: ApprovalDecision }[];
}

export interface ConversationState {
  readonly id: string;
  readonly folder: string;
  /** Epoch milliseconds. */
  readonly createdAt: number;
  /** The start of the first prompt. */
  readonly title: string;
  /** `provider/id`. */
  readonly model: string;
  /** The user's own system prompt, if they gave one. */
  readonly systemOverride?: string;
  readonly system: string;
  readonly tools: readonly ToolDescriptor[];
  readonly briefing: EnvironmentContext;
  readonly stance?: SessionSettings;
  readonly messages: readonly Message[];
  /** What summaries have replaced, oldest first. If this is set, the first of `messages` stands for it. */
  readonly summarised?: readonly Message[];
  /** The model isn't sent the long tool output in this many of the first messages. It can ask for that back. */
  readonly pruned?: number;
  /** In the messages after those, and before `upTo`, it is sent only `chars` of each output. */
  readonly clipped?: { readonly upTo: number; readonly chars: number };
  /** How many messages there were at the last rebase. No request with fewer had today's prefix or marks. */
  readonly rebasedAt?: number;
  /** When the provider's cache of this prefix was last used, in epoch milliseconds. Absent if it has none. */
  readonly cachedAt?: number;
  /** The part of `spent` that went to keeping that cache warm. */
  readonly refreshes?: { readonly count: number; readonly cost: number };
  /** The ids of the runs whose prompts a compaction has replaced, oldest first. */
  readonly condensedRuns?: readonly string[];
  readonly tasks: readonly TaskItem[];
  readonly spent: Spending;
  /** While this is set, every call without a result is safe to run. The next message ends it. */
  readonly approval?: StoredApproval;
  /** The provider's count of the context, and how many messages it covered. */
  readonly measured?: { readonly tokens: number; readonly messages: number };
}

export type ConversationRecord =
  /** Always first, and only first. A fork begins with messages in it. */
  | { readonly version: 1; readonly type: "began"; readonly state: ConversationState }
  /** `tools` is the whole new list, for a message with `addsTools`. */
  | {
      readonly type: "user";
      readonly message: UserMessage;
      readonly briefing?: EnvironmentContext;
      readonly tools?: readonly ToolDescriptor[];
    }
  | {
      readonly type: "assistant";
      readonly message: AssistantMessage;
      readonly spent?: Spending;
      readonly sentAt?: number;
    }
  | { readonly type: "result"; readonly result: ToolResultBlock; readonly tasks?: readonly TaskItem[] }
  | { readonly type: "stance"; readonly stance: SessionSettings }
  /** The run has paused for this approval. Without one, the waiting calls are about to run. */
  | { readonly type: "approval"; readonly approval?: StoredApproval }
  /** A request that left no message: a summary, a failed attempt, a team's work or a refresh of the cache. */
  | { readonly type: "spent"; readonly spent: Spending; readonly refreshedAt?: number }
  /** The one way in which the prompt's prefix changes. It replaces the given fields and drops all thinking. */
  | {
      readonly type: "rebased";
      readonly reason: "compaction" | "setup" | "media" | "thinking" | "refusal";
      /** How many of the old messages the first of the new ones stands for. */
      readonly summarises?: number;
      readonly changes: Partial<
        Pick<ConversationState, "model" | "system" | "tools" | "briefing" | "messages" | "pruned" | "clipped">
      > & {
        /** Null removes it, since JSON would drop an `undefined`. */
        readonly systemOverride?: string | null;
      };
    };

/** The sole writer of one conversation, until it is closed. */
export interface ConversationLog {
  /** The file, if there is one. */
  readonly location?: string;
  /** Once this succeeds, the record survives the process. `after` is the state with the record applied. */
  append(record: ConversationRecord, after: ConversationState): Promise<Result<void>>;
  close(): Promise<void>;
}

export interface ConversationSummary {
  readonly id: string;
  readonly folder: string;
  readonly title: string;
  /** The topic of a recent prompt, if the store can tell it cheaply. */
  readonly latest?: string;
  readonly updatedAt: number;
  readonly bytes: number;
}

export interface StoredConversation {
  readonly state: ConversationState;
  readonly summary: ConversationSummary;
  /** Damage that was passed over while reading. */
  readonly warnings: readonly string[];
}

export interface OpenFailure {
  /** `held`: locked by a live process, which the message names. `refused`: a foreign, newer or unreadable file. */
  readonly kind: "missing" | "held" | "refused";
  readonly message: string;
}

export interface ConversationStore {
  /** Stores nothing before the first record. A store of one file first archives what that file held, and says where. */
  create(id: string): Promise<Result<{ readonly log: ConversationLog; readonly archivedAs?: string }, OpenFailure>>;
  open(id: string): Promise<Result<StoredConversation & { readonly log: ConversationLog }, OpenFailure>>;
  /** Reads without becoming the writer. */
  read(id: string): Promise<Result<StoredConversation, OpenFailure>>;
  /** Newest first. A damaged conversation is left out. */
  list(filter?: { readonly folder?: string; readonly limit?: number }): Promise<readonly ConversationSummary[]>;
  /** The folder's newest conversation. A store of one file opens that file, whatever its folder. */
  openLatest(folder: string): Promise<Result<StoredConversation & { readonly log: ConversationLog }, OpenFailure>>;
}
