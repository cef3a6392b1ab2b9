import type { Agent } from "../../domain/agent/agent.js";
import type { Randomness } from "../../ports/clock.js";
import type { ConversationSummary } from "../../ports/conversation.js";
import type { SignIn } from "../../ports/credentials.js";
import type { InputSource, OutputSink } from "../../ports/io.js";
import type { ModelDirectory } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { InteractiveView } from "../../ports/view.js";

export interface ThreadRequest {
  /** An absolute path. */
  readonly folder: string;
  readonly servers: readonly McpServerSettings[];
  /** The id of the stored conversation to resume. */
  readonly resume?: string;
}

export interface ThreadRefusal {
  /** `keyless`: no model can be used. `missing`: no conversation has that id. */
  readonly kind: "keyless" | "missing" | "unusable";
  readonly message: string;
}

/** What the protocol calls a session: an agent in a folder, with everything that was started for it. */
export interface Thread {
  readonly agent: Agent;
  readonly models: ModelDirectory;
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
  readonly signIns: readonly SignIn[];
  /** Reads the settings and credentials afresh, and fails with advice if no model can be used. */
  checkCredentials(): Promise<Result<void>>;
  open(request: ThreadRequest): Promise<Result<Thread, ThreadRefusal>>;
  /** Newest first. */
  list(folder: string | undefined, limit: number): Promise<readonly ConversationSummary[]>;
}
