import type { ConversationRecord, ConversationState } from "../../ports/conversation.js";
import type { Emit, Phase, RunError } from "../../ports/events.js";
import type { TurnRecorder } from "../../ports/undo.js";
import type { Conversation } from "../conversation/conversation.js";
import { note } from "../conversation/history.js";
import type { SecretMask } from "../permissions/secret-mask.js";

const STORAGE_REMEDY = "Free some space, or point INDUSAGI_HOME at a folder that can be written.";

export interface RunParts {
  readonly id: string;
  readonly conversation: Conversation;
  readonly mask: SecretMask;
  readonly emit: Emit;
  /** Undo's record of this run, if it has one. */
  readonly recorder?: TurnRecorder;
}

/** One submit, as each of its steps sees it. */
export class Run {
  readonly id: string;
  readonly conversation: Conversation;
  readonly emit: Emit;
  readonly recorder: TurnRecorder | undefined;
  phase: Phase = "idle";
  /** Why the run was halted, if it was. */
  haltedBy: RunError | undefined;
  readonly #mask: SecretMask;
  readonly #controller = new AbortController();

  constructor(parts: RunParts) {
    this.id = parts.id;
    this.conversation = parts.conversation;
    this.emit = parts.emit;
    this.recorder = parts.recorder;
    this.#mask = parts.mask;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get state(): ConversationState {
    return this.conversation.state;
  }

  /** Stops whatever the run is doing. The first reason stands. */
  halt(reason: RunError): void {
    this.haltedBy ??= reason;
    this.#controller.abort();
  }

  /** A step that can't be stored halts the run, so that no effect ever goes unrecorded. */
  async record(record: ConversationRecord): Promise<void> {
    const saved = await this.conversation.record(this.#mask.applyDeep(record));
    if (!saved.ok) this.#haltForStorage(saved.error);
  }

  /**
   * Saves for undo what is about to change, and gives the function to call afterwards. If that can't be stored, the run
   * halts, and the change must not be made.
   */
  async changing(path?: string, recorder = this.recorder): Promise<(() => Promise<void>) | undefined> {
    const saved = await recorder?.changing(path);
    if (saved?.ok === false) this.#haltForStorage(saved.error);
    return saved?.ok ? saved.value : undefined;
  }

  /** Tells the model something, in the runtime's own voice. */
  tell(text: string): Promise<void> {
    return this.record({ type: "user", message: { role: "user", blocks: [note(text)] } });
  }

  async warn(text: string): Promise<void> {
    await this.emit({ kind: "notice", level: "warning", text });
  }

  #haltForStorage(cause: string): void {
    this.halt({ kind: "invalid_state", message: `${cause}. ${STORAGE_REMEDY}` });
  }
}
