import type { ConversationRecord, ConversationState } from "../../ports/conversation.js";
import type { Emit, Phase, RunError } from "../../ports/events.js";
import type { JsonObject, Message, UserBlock } from "../../ports/message.js";
import type { WordRemedy } from "../../ports/remedy.js";
import type { Failure } from "../../ports/result.js";
import type { ToolResult } from "../../ports/tool.js";
import type { ChangeEnded, TurnRecorder } from "../../ports/undo.js";
import type { Conversation } from "../conversation/conversation.js";
import { note } from "../conversation/history.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import { withRemedy } from "../remedy.js";
import { fail } from "../result.js";
import type { Tracing } from "../tracing/tracing.js";

/** Work that goes on between a run's steps, as a team does. The run doesn't settle before it has ended. */
export interface BackgroundWork {
  readonly finished: Promise<unknown>;
  /** Waits until there is something to tell the model. */
  next(): Promise<{ readonly output: string }>;
}

/** What reading an attachment may do. Its calls pass the gate. */
export interface AttachmentReader {
  readonly signal?: AbortSignal;
  callTool(name: string, input: JsonObject): Promise<ToolResult>;
  warn(text: string): void | Promise<void>;
}

/** Gives the files that the user's words mention. */
export type Attach = (text: string, reader: AttachmentReader) => Promise<readonly UserBlock[]>;

const PAUSED: RunError = { kind: "aborted", message: "it waits for an approval" };

/** One submit, as each of its steps sees it. */
export class Run {
  phase: Phase = "idle";
  /** Set until the model has been told of its end. */
  background: BackgroundWork | undefined;
  /** Set once the user has let this run's commands go on, although undo can't save the project. */
  goesOnWithoutUndo = false;
  /** The files that the last command found read-only, because undo has no copy of them. */
  lockedForUndo: readonly string[] = [];
  attach: Attach | undefined;
  /** The id of the changing call that paused the run before it began. */
  pausedCall: string | undefined;
  #haltedBy: RunError | undefined;
  readonly #controller = new AbortController();

  constructor(
    readonly id: string,
    readonly conversation: Conversation,
    readonly emit: Emit,
    private readonly mask: SecretMask,
    readonly wordRemedy: WordRemedy,
    readonly tracing: Tracing,
    /** Undo's record of this run, if it has one. */
    readonly recorder?: TurnRecorder,
  ) {}

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get state(): ConversationState {
    return this.conversation.state;
  }

  /** Why the run was halted, if it was. */
  get haltedBy(): RunError | undefined {
    return this.#haltedBy;
  }

  get isPaused(): boolean {
    return this.#haltedBy === PAUSED;
  }

  /** Halts the run until a later one brings an approval. The calls that haven't run stay open. */
  pause(): void {
    this.halt(PAUSED);
  }

  /** Stops whatever the run is doing. The first reason stands. */
  halt(reason: RunError): void {
    this.#haltedBy ??= reason;
    this.#controller.abort();
  }

  async stopBackground(reason: RunError): Promise<void> {
    if (!this.background) return;
    this.halt(reason);
    await this.background.finished.catch(() => {});
  }

  /** A failure of this run, with its remedy in words. */
  fail(error: RunError): Failure<RunError> {
    return fail(withRemedy(error, this.wordRemedy));
  }

  /** A step that can't be stored halts the run, so that no effect ever goes unrecorded. */
  async record(record: ConversationRecord): Promise<void> {
    const masked = record.type === "user" ? { ...record, message: this.maskedPrompt(record.message) } : record;
    const saved = await this.conversation.record(this.mask.applyDeep(masked));
    if (!saved.ok) this.#haltForStorage(saved.error);
  }

  /**
   * Saves for undo what is about to change, and gives the function to call afterwards. If that can't be stored, the run
   * halts, and the change must not be made.
   */
  async changing(
    what: { path?: string; command?: string },
    recorder = this.recorder,
  ): Promise<ChangeEnded | undefined> {
    const saved = await recorder?.changing(what.path, what.command);
    if (saved?.ok === false) this.#haltForStorage(saved.error);
    return saved?.ok ? saved.value : undefined;
  }

  /** Text that comes from outside, with its secrets hidden. */
  masked(text: string): string {
    return this.mask.apply(text);
  }

  /** A prompt or a note may hold piped output, or a file that an editor attached. Other messages stay as they are. */
  maskedPrompt<M extends Message>(message: M): M {
    if (message.role !== "user") return message;
    const blocks = message.blocks.map((block) =>
      block.kind === "text" ? { ...block, text: this.masked(block.text) } : block,
    );
    return { ...message, blocks };
  }

  /** Adds a note for the model, marked as ours and not the user's. */
  tell(text: string): Promise<void> {
    return this.record({ type: "user", message: { role: "user", blocks: [note(text)] } });
  }

  async warn(text: string): Promise<void> {
    await this.emit({ kind: "notice", level: "warning", text });
  }

  #haltForStorage(cause: string): void {
    // A pause that isn't stored could never be answered.
    if (this.isPaused) this.#haltedBy = undefined;
    const facts = { cause: { message: cause }, remedy: { code: "free_storage" } } as const;
    this.halt(this.fail({ kind: "invalid_state", message: `${cause}.`, ...facts }).error);
  }
}
