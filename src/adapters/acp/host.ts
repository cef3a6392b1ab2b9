import type { Agent } from "../../domain/agent/agent.js";
import type { Randomness } from "../../ports/clock.js";
import type { ConversationSummary } from "../../ports/conversation.js";
import type { InputSource, OutputSink } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { InteractiveView } from "../../ports/view.js";

export interface ThreadRequest {
  /** An absolute path. */
  readonly folder: string;
  readonly servers: readonly McpServerSettings[];
  /** The stored conversation to take up. */
  readonly resume?: string;
}

export interface ThreadRefusal {
  readonly kind: "keyless" | "unusable";
  readonly message: string;
}

/** What the protocol calls a session: an agent in a folder, with everything that was started for it. */
export interface Thread {
  readonly agent: Agent;
  /** A real path. */
  readonly folder: string;
  /** Runs the REPL on the view until the signal fires, and then releases everything. */
  run(view: InteractiveView, signal: AbortSignal): Promise<void>;
}

/** What the adapter needs from the program around it. */
export interface AcpHost {
  readonly input: InputSource;
  readonly output: OutputSink;
  readonly signal: AbortSignal;
  readonly version: string;
  readonly random: Randomness;
  open(request: ThreadRequest): Promise<Result<Thread, ThreadRefusal>>;
  /** Newest first. */
  list(folder: string | undefined, limit: number): Promise<readonly ConversationSummary[]>;
}
