import type { Spending } from "./conversation.js";
import type { RunEvent } from "./events.js";
import type { JobControls } from "./jobs.js";
import type { UserBlock } from "./message.js";
import type { Effort } from "./model.js";
import type { ApprovalDecision, PermissionMode } from "./permission.js";

export interface EndOfInput {
  readonly kind: "end of interactive input";
}

export interface Choice {
  readonly value: string;
  readonly label: string;
  readonly hint?: string;
}

export interface Question {
  readonly title: string;
  /** What the user needs in order to decide, such as a preview. */
  readonly body?: string;
  /** `confirm` preselects nothing, so that typing ahead can't answer it. `pick` is a searchable list. */
  readonly style: "confirm" | "pick" | "text" | "secret";
  readonly choices?: readonly Choice[];
  /** For `confirm`: text that names no choice is itself the answer. */
  readonly takesText?: boolean;
}

export interface CommandHelp {
  /** Without the slash. */
  readonly name: string;
  readonly args?: string;
  readonly summary: string;
}

export interface SessionStatus {
  /** The conversation's title, once it has begun. */
  readonly title?: string;
  readonly folder: string;
  readonly model: string;
  readonly effort?: Effort;
  readonly mode: PermissionMode;
  /** Read-only until the user approves a plan. */
  readonly planning: boolean;
  readonly contextTokens: number;
  readonly contextWindow: number;
  /** The conversation's total, teams included. */
  readonly spent: Spending;
  readonly priced: boolean;
  /** What the process may still spend, if it has a cap. */
  readonly costLeft?: number;
}

/** What a view may do on its own, while a line is being handled or not. */
export interface SessionControls {
  /** Set if the session is one team that no model leads. Only teammates can be steered, and no prompt follows. */
  readonly isTeamOnly?: boolean;
  readonly jobs: JobControls;
  status(): SessionStatus;
  /** Slash commands and skills. */
  commands(): readonly CommandHelp[];
  /** The working folder's files, relative to it, for `@` completion. */
  files(): Promise<readonly string[]>;
  /** A unified diff of all that a finished run changed, as undo recorded it. Empty if there is nothing to undo. */
  diffOf?(runId: string): Promise<string>;
  /** The git branch that is checked out, or the commit if there is none. */
  branch?(): Promise<string | undefined>;
  /** Queues text for the next step of the lead, or of a teammate. False if that agent isn't running. */
  steer(input: string, teammate?: string): boolean;
  /** Starts a report, a side question or a `!command` beside the line in progress. False if this line must wait. */
  runAtOnce?(line: string): boolean;
  /** Takes back the lead's steering that no step has used yet. */
  unsteer(): readonly string[];
  /** Stops whatever is running, or one teammate's task. */
  abort(teammate?: string): void;
  approve(id: string, decision: ApprovalDecision): void;
  /** Moves to the next of `workspace`, `ask` and `read-only`. */
  cycleMode(): void;
}

/**
 * The view of an interactive session. The session is busy from the moment that `prompt` settles until it is called
 * again, and it interprets `/commands`, `!commands` and `@paths` itself. A view echoes the user's line.
 */
export interface InteractiveView {
  /** Return a promise to hold the run back until it settles. */
  render(event: RunEvent): void | Promise<void>;
  prompt(): Promise<string | EndOfInput>;
  /** Hands over, once, what came with the latest line: images, or text from an editor. */
  takeAttachments?(): readonly UserBlock[];
  /** Puts text on the clipboard. */
  copy?(text: string): void;
  /** Ctrl-C came while no line was in progress. True if the view has something to ask before the session ends. */
  interrupt?(): boolean;
  close(): void | Promise<void>;
  /** Called once, before the first prompt. `render` and `ask` may come earlier. */
  attach?(controls: SessionControls): void;
  /**
   * Returns the text or the choice's value, or undefined if dismissed. A view with this method is attended, and
   * must answer `approval_requested` events through its controls.
   */
  ask?: ((question: Question, withdrawn?: AbortSignal) => Promise<string | undefined>) | undefined;
}
