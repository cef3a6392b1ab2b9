import type { RunError, RunEvent, RunListener, Snapshot } from "../../ports/events.js";
import type { JobControls } from "../../ports/jobs.js";
import type { JsonObject, UserBlock } from "../../ports/message.js";
import type { Effort, ModelGateway } from "../../ports/model.js";
import type { ApprovalDecision } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { TeamChanges, TeamPlan } from "../../ports/team.js";
import type { ToolResult } from "../../ports/tool.js";
import { ABORTED, onAbort, unlessAborted } from "../abort.js";
import type { Compactor } from "../compaction/compactor.js";
import type { Conversation } from "../conversation/conversation.js";
import { finalAnswer, pendingCalls, requestOf } from "../conversation/history.js";
import { modelName } from "../conversation/usage.js";
import type { ModelClient } from "../model-call/model-client.js";
import type { Gate } from "../permissions/gate.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import type { PromptBuilder } from "../prompt/prompt-builder.js";
import { fail, ok } from "../result.js";
import { eventStream } from "../run/events.js";
import type { Run } from "../run/run.js";
import { checkRunOptions, type RunOptions, type RunQueue } from "../run/run-queue.js";
import type { BuiltinToolBox } from "../tools/builtin/tool-box.js";
import type { ToolPipeline } from "../tools/pipeline.js";
import { attachMentions } from "./attach.js";
import { announce, closePendingCalls, start } from "./dispatch.js";
import type { ReactLoop } from "./react-loop.js";
import { traceRun } from "./run-span.js";
import { answerAside } from "./side-question.js";
import type { ActiveTeammates } from "./team-runner.js";

/** How a run ended. It failed if `error` is set. */
export type RunOutcome = Snapshot & { readonly answer: string };

export type Input = string | readonly UserBlock[];

const EMPTY_PROMPT: RunError = { kind: "invalid_state", message: "the prompt is empty. Say what you want done." };

export function blocksOf(input: Input): readonly UserBlock[] {
  return typeof input === "string" ? [{ kind: "text", text: input }] : input;
}

/** One conversation with a model that can use tools. Commands go in, and events come out. Runs happen in order. */
export class Agent {
  #conversation: Conversation;
  /** True until the first run on a conversation. Only that run resumes what an earlier process left unfinished. */
  #justOpened = true;

  /** `assembleAgent` makes one. */
  constructor(
    conversation: Conversation,
    readonly gate: Gate,
    readonly builtins: BuiltinToolBox,
    private readonly runs: RunQueue,
    private readonly loop: ReactLoop,
    private readonly client: ModelClient,
    private readonly pipeline: ToolPipeline,
    private readonly prompts: PromptBuilder,
    private readonly compactor: Compactor,
    private readonly teammates: ActiveTeammates,
    private readonly mask: SecretMask,
    private readonly onClose?: () => Promise<void>,
  ) {
    this.#conversation = conversation;
  }

  get conversation(): Conversation {
    return this.#conversation;
  }

  get jobs(): JobControls {
    return this.builtins.jobs;
  }

  get model(): ModelGateway {
    return this.client.gateway;
  }

  /** Takes effect at the next request. */
  set model(gateway: ModelGateway) {
    this.client.gateway = gateway;
  }

  get effort(): Effort | undefined {
    return this.client.effort;
  }

  /** Takes effect at the next request. Undefined leaves it to the model. */
  set effort(effort: Effort | undefined) {
    this.client.effort = effort;
  }

  /** Whether an earlier process left a call, such as a team, that the next run will carry on with. */
  get hasCallToResume(): boolean {
    const pending = this.#justOpened ? pendingCalls(this.#conversation.state.messages) : [];
    return pending.some((call) => this.pipeline.toolFor(call)?.resumable);
  }

  subscribe(listener: RunListener): () => void {
    return this.runs.events.subscribe(listener);
  }

  /** Runs a prompt to its end. Without one, carries on from the last stored step. Failures are in the outcome. */
  submit(input: Input | undefined, options: RunOptions = {}): Promise<RunOutcome> {
    checkRunOptions(options);
    const blocks = input === undefined ? undefined : blocksOf(input);
    const run = this.#createRun(blocks ? requestOf({ role: "user", blocks }) : "");
    this.runs.steering.open(run);
    onAbort(run.signal, () => this.runs.steering.abandon(run));
    const turn = async () => {
      const outcome = await this.#runTurn(run, blocks, options.typed);
      this.runs.steering.abandon(run);
      if (!outcome.ok) await run.stopBackground(outcome.error);
      await run.recorder?.end();
      return this.#conclude(run, outcome.ok ? undefined : (run.haltedBy ?? outcome.error));
    };
    return this.runs.schedule(run, options, () => traceRun(run, this.model.card, blocks, turn));
  }

  /** `submit` as an async iterable that ends with `settled` or `faulted`. Leaving the loop stops the run. */
  stream(input: Input, options: Omit<RunOptions, "onEvent"> = {}): AsyncIterable<RunEvent> {
    return eventStream(async (push, readerLeft) => {
      // Backpressure from a slow reader must not block a run that was stopped.
      const onEvent: RunListener = (event) => {
        const wait = push(event);
        const run = this.runs.active;
        return wait instanceof Promise && run ? unlessAborted(wait, run.signal) : undefined;
      };
      const either = new AbortController();
      const listening = [readerLeft, options.signal].map((signal) => onAbort(signal, () => either.abort()));
      await this.submit(input, { ...options, onEvent, signal: either.signal });
      for (const stop of listening) stop();
    });
  }

  /** Calls a tool for the user, through the gate and without the model. `tell` words the result for the model. */
  callTool(
    name: string,
    input: JsonObject,
    options: RunOptions & { readonly title?: string; tell?(result: ToolResult): string } = {},
  ): Promise<ToolResult> {
    const { title = name, tell } = options;
    const run = this.#createRun(title);
    return this.runs.schedule(run, options, async () => {
      const call = { kind: "tool_call", id: `call_${run.id}`, name, input } as const;
      await this.#prepareHistory(run, title);
      const result = await start(run, call, this.pipeline);
      if (tell) await run.tell(tell(result));
      await run.recorder?.end();
      await announce(run, call, result);
      return result;
    });
  }

  /** Leads the user's own plan, or makes their changes to a team, without the model. Validation, the gate and hooks apply as to a model's plan. */
  leadPlan(plan: TeamPlan | TeamChanges, goal: string, options: RunOptions = {}): Promise<ToolResult> {
    const run = this.#createRun(goal);
    return this.runs.schedule(run, options, async () => {
      const name = "team" in plan ? "manage_team" : "spawn_agent_team";
      const call = { kind: "tool_call", id: `call_${run.id}`, name, input: { ...plan } } as const;
      await this.#prepareHistory(run, goal);
      return this.pipeline.execute(call, run).finally(() => run.recorder?.end());
    });
  }

  /** `focus` says what the summary must keep. */
  compact(options: RunOptions & { readonly focus?: string } = {}): Promise<Result<unknown, RunError>> {
    const run = this.#createRun();
    return this.runs.schedule(run, options, () => this.compactor.compactNow(run, options.focus));
  }

  /** Answers a question about the conversation at once, even during a run. Only its cost is kept. */
  askAside(question: string, signal?: AbortSignal): Promise<Result<string, RunError>> {
    return this.runs.runAside(this.#conversation, "", signal, async (run) => {
      const admitted = await this.loop.admit(run, blocksOf(question), true);
      if (!admitted.ok) return fail({ ...admitted.error, message: run.masked(admitted.error.message) });
      await this.prompts.begin(run, "");
      return answerAside(run, this.client, question);
    });
  }

  /** `callTool` beside the active run, not after it. It emits no events of its own, and the model isn't told. */
  callToolAside(name: string, input: JsonObject, title: string, signal?: AbortSignal) {
    return this.runs.runAside(this.#conversation, title, signal, async (run) => {
      const result = await this.pipeline.execute({ kind: "tool_call", id: `call_${run.id}`, name, input }, run);
      return { ...result, runId: run.id };
    });
  }

  /** Tells the model something at its next request, without starting one. */
  tell(text: string): Promise<void> {
    const run = this.#createRun();
    const { notes } = this.runs.steering;
    notes.push(text);
    return this.runs.schedule(run, {}, async () => {
      await this.#prepareHistory(run, "");
      for (const unheard of notes.splice(0)) await run.tell(unheard);
    });
  }

  /** Queues text for the next step of this agent, or of a teammate. False if that agent isn't running. */
  steer(input: string, teammate?: string): boolean {
    return teammate === undefined ? this.runs.steering.post(input) : this.teammates.steer(teammate, input);
  }

  /** Takes back the steering that no step has used. */
  unsteer(): string[] {
    return this.runs.steering.takeBack();
  }

  /** Stops the active run, or one teammate's task. */
  abort(teammate?: string): void {
    if (teammate === undefined) this.runs.active?.halt(ABORTED);
    else this.teammates.stop(teammate);
  }

  /** Answers an `approval_requested` event. False if nothing waits under that id. */
  approve(id: string, decision: ApprovalDecision): boolean {
    return this.runs.approvals.answer(id, decision);
  }

  /** Answers a `question_asked` event, or dismisses it. False if nothing waits under that id. */
  answer(id: string, answer: string | undefined): boolean {
    return this.runs.questions.answer(id, answer);
  }

  /** Refuses the waiting approvals and the active run's later ones, for when the user has gone. */
  refuseApprovals(): void {
    this.runs.approvals.attend(false);
    this.runs.questions.attend(false);
  }

  snapshot(): Snapshot {
    return this.#snapshotOf(this.runs.active);
  }

  /** Closes this conversation and opens another. Call it while no run is active. */
  async switchTo(conversation: Conversation): Promise<void> {
    const left = this.#conversation;
    await this.prompts.syncSettings(this.#createRun());
    this.#conversation = conversation;
    this.#justOpened = true;
    this.builtins.forgetReads();
    this.gate.leaveConversation();
    await left.close();
    // A fork is stored at once, since it already has messages that could be lost.
    if (conversation.state.messages.length > 0) await this.prompts.begin(this.#createRun(), "");
  }

  /** Stops every run and every process that this agent started, and closes the conversation. */
  close(): Promise<void> {
    return this.runs.close(async () => {
      await this.builtins.stopCommands();
      await this.prompts.syncSettings(this.#createRun());
      await this.#conversation.close();
      await this.onClose?.();
    });
  }

  #createRun(prompt?: string): Run {
    return this.runs.create(this.#conversation, prompt);
  }

  /** Prepares the history for a record that doesn't come from a model's reply. */
  async #prepareHistory(run: Run, title: string): Promise<void> {
    await this.prompts.begin(run, title);
    await closePendingCalls(run, this.pipeline, false);
  }

  async #runTurn(run: Run, blocks: readonly UserBlock[] | undefined, typed?: string): Promise<Result<void, RunError>> {
    const { prompts, pipeline } = this;
    const resumesCall = this.hasCallToResume;
    const announceStart = () => run.emit({ kind: "snapshot", snapshot: this.#snapshotOf(run) });

    const prompt = await this.#admit(run, blocks);
    if (resumesCall || !prompt.ok) await announceStart();
    if (!prompt.ok) return prompt;
    this.#justOpened = false;
    await closePendingCalls(run, pipeline, resumesCall);
    // Recording a prompt would close an interrupted call, which could then never be resumed.
    if (prompt.value && !(resumesCall && run.haltedBy)) await prompts.recordPrompt(run, prompt.value);
    if (!resumesCall) await announceStart();
    if (typed && !run.haltedBy) await attachMentions(run, typed, pipeline);

    if (run.haltedBy) return fail(run.haltedBy);
    const last = run.state.messages.at(-1);
    return last === undefined || last.role === "assistant" ? ok() : this.loop.run(run);
  }

  /** The prompt to store, if there is one. A refused prompt, or one that was stopped while it waited, is never stored. */
  async #admit(run: Run, blocks?: readonly UserBlock[]): Promise<Result<readonly UserBlock[] | undefined, RunError>> {
    if (run.haltedBy) return fail(run.haltedBy);
    if (blocks?.every((block) => block.kind === "text" && block.text.trim() === "")) return fail(EMPTY_PROMPT);
    await this.model.discoverLimits?.(run.signal);
    if (!blocks) return ok(undefined);
    const prompt = await this.loop.admit(run, blocks);
    const refusal = prompt.ok && this.compactor.refusalOf(prompt.value);
    return refusal ? fail(refusal) : prompt;
  }

  async #conclude(run: Run, failure: RunError | undefined): Promise<RunOutcome> {
    const error = failure && { ...failure, message: this.mask.apply(failure.message) };
    run.phase = error ? "faulted" : "settled";
    const snapshot = { ...this.#snapshotOf(run), ...(error && { error }) };
    await run.emit(error ? { kind: "faulted", error, snapshot } : { kind: "settled", snapshot });
    return { ...snapshot, answer: error ? "" : finalAnswer(snapshot.messages) };
  }

  #snapshotOf(run: Run | undefined): Snapshot {
    const { id, messages, spent } = (run?.conversation ?? this.#conversation).state;
    return {
      runId: run?.id ?? "",
      sessionId: id,
      phase: run?.phase ?? "idle",
      messages: [...messages],
      pending: pendingCalls(messages),
      usageTotal: spent.usage,
      model: modelName(this.model.card),
    };
  }
}
