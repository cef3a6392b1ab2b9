import type { StopReason } from "@agentclientprotocol/sdk";
import { onAbort } from "../../domain/abort.js";
import { fail, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import type { RunError, RunEvent } from "../../ports/events.js";
import type { UserBlock } from "../../ports/message.js";
import type { ApprovalRequest } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { InteractiveView, Question, SessionControls } from "../../ports/view.js";
import { commandList, refusalOf } from "./commands.js";
import { remark } from "./content.js";
import type { Editor } from "./editor.js";
import { modeOf } from "./modes.js";
import type { EditorPrompt } from "./prompt.js";
import { ToolCalls } from "./tool-calls.js";
import { Updates } from "./updates.js";

type LineTaker = (line: string) => void;

/** A session's view in an editor. A prompt is one line of the REPL, and is answered when the REPL asks for the next. */
export class EditorView implements InteractiveView {
  readonly #turns = new SerialQueue();
  readonly #calls: ToolCalls;
  readonly #updates: Updates;
  #controls!: SessionControls;
  #becomeIdle: (taker?: LineTaker) => void = () => {};
  /** Settles when the REPL waits for a line, or with nothing when it has ended. */
  #idle = this.#nextIdle();
  #cancellation = new AbortController();
  #approval = new AbortController();
  #attachments: UserBlock[] = [];
  #fault: RunError | undefined;
  #shownMode: string | undefined;

  constructor(
    private readonly editor: Editor,
    folder: string,
  ) {
    this.#calls = new ToolCalls(folder);
    this.#updates = new Updates(this.#calls, () => this.#controls.status());
  }

  attach(controls: SessionControls): void {
    this.#controls = controls;
    this.#shownMode = modeOf(controls.status());
    void this.editor.show([commandList(controls.commands())]);
  }

  /** The promise holds the run back while the editor is behind. */
  render(event: RunEvent): Promise<void> {
    if (event.kind === "faulted") this.#fault = event.error;
    if (event.kind === "snapshot") this.showMode();
    if (event.kind === "approval_requested") void this.#seekApproval(event.id, event.request);
    if (event.kind === "approval_settled") this.#approval.abort();
    return this.editor.show(this.#updates.of(event));
  }

  prompt(): Promise<string> {
    this.showMode();
    return new Promise((take) => this.#becomeIdle(take));
  }

  takeAttachments(): readonly UserBlock[] {
    return this.#attachments.splice(0);
  }

  ask(question: Question): Promise<string | undefined> {
    return this.editor.ask(question, this.#cancellation.signal);
  }

  close(): void {
    this.cancel();
    this.#becomeIdle();
    this.#idle = Promise.resolve(undefined);
  }

  async whenIdle(): Promise<void> {
    await this.#idle;
  }

  /** Prompts are answered in order. The failure is the reason why the run failed. */
  answer(prompt: EditorPrompt): Promise<Result<StopReason>> {
    const { signal } = this.#cancellation;
    return this.#turns.run(() => this.#turn(prompt, signal));
  }

  /** Stops the running prompt, and those that wait for it. */
  cancel(): void {
    this.#cancellation.abort();
    this.#cancellation = new AbortController();
  }

  /** Tells the editor if the mode has changed. */
  showMode(): void {
    const currentModeId = modeOf(this.#controls.status());
    if (currentModeId === this.#shownMode) return;
    this.#shownMode = currentModeId;
    void this.editor.show([{ sessionUpdate: "current_mode_update", currentModeId }]);
  }

  async #turn({ line, attachments }: EditorPrompt, cancelled: AbortSignal): Promise<Result<StopReason>> {
    const take = await this.#idle;
    if (!take || cancelled.aborted) return ok("cancelled");
    const refusal = refusalOf(line);
    if (refusal) return this.#endWith(refusal, "end_turn");

    this.#attachments = [...attachments];
    this.#fault = undefined;
    this.#idle = this.#nextIdle();
    const stopListening = onAbort(cancelled, () => this.#controls.abort());
    take(line);
    await this.#idle;
    stopListening();
    return cancelled.aborted ? ok("cancelled") : this.#outcome();
  }

  async #outcome(): Promise<Result<StopReason>> {
    if (!this.#fault) return ok("end_turn");
    const { kind, message } = this.#fault;
    const isLimit = kind === "turn_budget" || kind === "cost_budget";
    return isLimit ? this.#endWith(`Stopped: ${message}`, "max_turn_requests") : fail(message);
  }

  async #endWith(words: string, reason: StopReason): Promise<Result<StopReason>> {
    await this.editor.show([remark(words)]);
    return ok(reason);
  }

  /** Approvals come one at a time. One that settles unanswered is withdrawn. */
  async #seekApproval(id: string, request: ApprovalRequest): Promise<void> {
    this.#approval = new AbortController();
    this.#controls.approve(id, await this.editor.approve(this.#calls.question(request), this.#approval.signal));
  }

  #nextIdle(): Promise<LineTaker | undefined> {
    return new Promise((settle) => {
      this.#becomeIdle = settle;
    });
  }
}
