import type { FileDiff } from "./files.js";

export type JsonObject = { readonly [key: string]: unknown };

interface ProviderData {
  /** What the provider needs back with this block. Opaque, and sent only to the message's `origin`. */
  readonly native?: JsonObject;
}

export interface TextBlock extends ProviderData {
  readonly kind: "text";
  readonly text: string;
  /** Set on text in a user message that the runtime wrote, as opposed to the user. */
  readonly note?: true;
}

/** Replayed only if it has a `signature` or `native` data. */
export interface ThinkingBlock extends ProviderData {
  readonly kind: "thinking";
  readonly text: string;
  readonly signature?: string;
}

export interface ToolCallBlock extends ProviderData {
  readonly kind: "tool_call";
  readonly id: string;
  readonly name: string;
  /** Always an object, so that the history can be replayed: `{}` when `malformed` is set. */
  readonly input: JsonObject;
  /** Why the arguments could not be used. Such a call never runs. */
  readonly malformed?: "cut_off" | "not_an_object" | "too_deep";
}

export interface ImageBlock {
  readonly kind: "image";
  readonly mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  /** Base64. */
  readonly data: string;
}

/** The part of a result that is for the screen. The model never sees it. */
export type ToolDetail =
  | ({ readonly kind: "diff" } & FileDiff)
  /** A change to several files. */
  | { readonly kind: "diffs"; readonly files: readonly FileDiff[] }
  | { readonly kind: "command"; readonly exitCode?: number; readonly durationMs: number }
  | { readonly kind: "denied" }
  | { readonly kind: "stopped" };

export interface ToolResultBlock {
  readonly kind: "tool_result";
  readonly callId: string;
  readonly output: string;
  readonly isError: boolean;
  readonly images?: readonly ImageBlock[];
  readonly detail?: ToolDetail;
}

export type UserBlock = TextBlock | ImageBlock;
export type AssistantBlock = TextBlock | ThinkingBlock | ToolCallBlock;

export interface UserMessage {
  readonly role: "user";
  readonly blocks: readonly UserBlock[];
  /** The run that this message began. Steering and notes have none. */
  readonly runId?: string;
  /** The names of the tools that are offered from here on. A gateway can define them here, and so keep its cache. */
  readonly addsTools?: readonly string[];
}

export interface AssistantMessage {
  readonly role: "assistant";
  readonly blocks: readonly AssistantBlock[];
  /** The `origin` of the gateway that wrote it. */
  readonly origin?: string;
}

export interface ToolMessage {
  readonly role: "tool";
  readonly blocks: readonly ToolResultBlock[];
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

/** The four counts are disjoint: `inputTokens` leaves out cached tokens, `outputTokens` includes reasoning. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadTokens?: number;
  readonly cacheWriteTokens?: number;
}

export const TASK_ITEM_STATUSES = ["pending", "in_progress", "completed", "blocked"] as const;

export interface TaskItem {
  readonly title: string;
  readonly status: (typeof TASK_ITEM_STATUSES)[number];
}
