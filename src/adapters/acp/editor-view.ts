import { RequestError, type SessionUpdate, type StopReason } from "@agentclientprotocol/sdk";
import { onAbort } from "../../domain/abort.js";
import type { Agent } from "../../domain/agent/agent.js";
import { promptsOf } from "../../domain/conversation/history.js";
import { fail, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import type { RunError, RunEvent } from "../../ports/events.js";
import type { UserBlock } from "../../ports/message.js";
import type { ApprovalRequest } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { CommandHelp, InteractiveView, Question, SessionControls } from "../../ports/view.js";
import { findCommand } from "../repl/commands/table.js";
import { programMessage } from "./content.js";
import type { Editor } from "./editor.js";
import type { Thread } from "./host.js";
import type { EditorPrompt } from "./prompt.js";
import type { SessionConfig } from "./session-config.js";
import { ToolCalls, Updates } from "./updates.js";

/**
 * Commands that don't fit an editor, each with what to do in its place. The editor knows a thread by its conversation's
 * id, so whatever was said after a switch would be missing when it loads that thread again.
 */
const UNAVAILABLE = new Map([
  ["clear", "Start a new thread in the editor."],
  ["resume", "Open the thread from the editor's history."],
  ["rewind", "/undo reverts the last turn's changes to files."],
  ["copy", "Copy the answer in the editor."],
  ["quit", "Close the thread in the editor."],
  ["login", "Run this in a terminal: indusagi auth login <provider>"],
]);

type SubmitLine = (line: string) => void;
type PromptResult = Result<StopReason, RequestError>;

const INTERNAL_ERROR = -32603;
const STOP_REASONS: Partial<Record<NonNullable<RunError["code"]> | RunError["kind"], StopReason>> = {
  refusal: "refusal",
  output_limit: "max_tokens",
  turn_budget: "max_turn_requests",
  cost_budget: "max_turn_requests",
};

/** A session's view in an editor. A prompt is one line of the REPL, and is answered when the REPL asks for the next. */
export class EditorView implements InteractiveView {
  readonly #turns = new SerialQueue();
  readonly #calls: ToolCalls;
  readonly #updates: Updates;
  #controls!: SessionControls;
  #becomeIdle: (submit?: SubmitLine) => void = () => {};
  /** Resolves when the REPL waits for a line, or with undefined when it has ended. */
  #idle = this.#nextIdle();
  #cancellation = new AbortController();
  #approval = new AbortController();
  #attachments: UserBlock[] = [];
  #fault: RunError | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly thread: Thread,
    private readonly config: SessionConfig,
  ) {
    this.#calls = new ToolCalls(thread.folder);
    this.#updates = new Updates(this.#calls, () => this.#controls.status());
  }

  attach(controls: SessionControls): void {
    this.#controls = controls;
    void this.editor.show([commandList(controls.commands())]);
  }

  /** The promise applies backpressure to the run. */
  render(event: RunEvent): Promise<void> {
    if (event.kind === "faulted") this.#fault = event.error;
    if (event.kind === "snapshot") void this.config.report();
    if (event.kind === "approval_requested") void this.#seekApproval(event.id, event.request);
    if (event.kind === "approval_settled") this.#approval.abort();
    return this.editor.show(this.#updates.of(event));
  }

  prompt(): Promise<string> {
    return new Promise((submit) => this.#becomeIdle(submit));
  }

  takeAttachments(): readonly UserBlock[] {
    return this.#attachments.splice(0);
  }

  ask(question: Question): Promise<string | undefined> {
    return this.editor.ask(question, this.#cancellation.signal);
  }

  close(): void {
    this.cancel();
    this.config.unlockModel();
    this.#becomeIdle();
    this.#idle = Promise.resolve(undefined);
  }

  async whenIdle(): Promise<void> {
    await this.#idle;
  }

  /** Prompts are answered in order. */
  answer(prompt: EditorPrompt): Promise<PromptResult> {
    const { signal } = this.#cancellation;
    return this.#turns.run(() => this.#turn(prompt, signal));
  }

  /** Stops the running prompt, and those that wait for it. */
  cancel(): void {
    this.#cancellation.abort();
    this.#cancellation = new AbortController();
  }

  async #turn({ line, attachments }: EditorPrompt, cancelled: AbortSignal): Promise<PromptResult> {
    const submit = await this.#idle;
    if (!submit || cancelled.aborted) return ok("cancelled");
    const refusal = refusalOf(line);
    if (refusal) return this.#endWith(refusal, "end_turn");

    this.#attachments = [...attachments];
    this.#fault = undefined;
    this.#idle = this.#nextIdle();
    const stopListening = onAbort(cancelled, () => this.#controls.abort());
    const rollBack = prepareRollback(this.thread.agent);
    this.config.lockModel();
    submit(line);
    await this.#idle;
    stopListening();
    const outcome = cancelled.aborted ? ok<StopReason>("cancelled") : await this.#outcome(rollBack);
    this.config.unlockModel();
    await this.config.refresh();
    return outcome;
  }

  async #outcome(rollBack: () => Promise<void>): Promise<PromptResult> {
    const fault = this.#fault;
    if (!fault) return ok("end_turn");
    const reason = STOP_REASONS[fault.code ?? fault.kind];
    // By the protocol, a refused prompt is not sent again, and the editor shows it as removed.
    if (reason === "refusal") await rollBack();
    if (reason) return this.#endWith(`Stopped: ${fault.message}`, reason);
    const { agent, models } = this.thread;
    const lacksCredential = fault.kind === "model_failed" && !(await models.isUsable(agent.model.card.provider));
    if (lacksCredential || fault.code === "auth") return fail(RequestError.authRequired(undefined, fault.message));
    return fail(new RequestError(INTERNAL_ERROR, `run failed: ${fault.message}`));
  }

  async #endWith(words: string, reason: StopReason): Promise<PromptResult> {
    await this.editor.show([programMessage(words)]);
    return ok(reason);
  }

  /** Approvals come one at a time. The request is cancelled if the run stops waiting for it. */
  async #seekApproval(id: string, request: ApprovalRequest): Promise<void> {
    this.#approval = new AbortController();
    const call = this.#calls.question(request);
    this.#controls.approve(id, await this.editor.approve(request, call, this.#approval.signal));
  }

  #nextIdle(): Promise<SubmitLine | undefined> {
    return new Promise((settle) => {
      this.#becomeIdle = settle;
    });
  }
}

/** Returns a function that takes the next prompt, and all that follows it, out of the history again. */
function prepareRollback({ conversation, builtins }: Agent): () => Promise<void> {
  const earlierRuns = new Set(promptsOf(conversation.state.messages).map(({ runId }) => runId));
  const earlierContext = conversation.begun ? conversation.state.briefing : undefined;
  return async () => {
    const { state } = conversation;
    const prompt = promptsOf(state.messages).find(({ runId }) => !earlierRuns.has(runId));
    if (!prompt) return;
    const messages = state.messages.slice(0, state.messages.indexOf(prompt));
    // The dropped prompt may have told the model of a changed environment, which the next one must then repeat.
    const briefing = earlierContext ?? state.briefing;
    await conversation.record({ type: "rebased", reason: "refusal", changes: { messages, briefing } });
    builtins.forgetReads();
  };
}

function alternativeTo(name: string): string | undefined {
  return UNAVAILABLE.get(findCommand(name)?.name ?? "");
}

function commandList(commands: readonly CommandHelp[]): SessionUpdate {
  const availableCommands = commands
    .filter(({ name }) => !alternativeTo(name))
    .map(({ name, args, summary }) => ({ name, description: summary, input: args ? { hint: args } : undefined }));
  return { sessionUpdate: "available_commands_update", availableCommands };
}

/** The reply to a command that is unavailable in an editor, or undefined for any other line. */
function refusalOf(line: string): string | undefined {
  const [, name = ""] = /^\s*\/(\S+)/.exec(line) ?? /^\s*(exit|quit)\s*$/.exec(line) ?? [];
  const alternative = alternativeTo(name);
  return alternative && `/${name} isn't available in an editor. ${alternative}`;
}
