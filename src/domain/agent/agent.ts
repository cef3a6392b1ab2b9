import type { RunError, RunEvent, RunListener, Snapshot } from "../../ports/events.js";
import type { JobControls } from "../../ports/jobs.js";
import type { JsonObject } from "../../ports/message.js";
import type { Effort, ModelGateway } from "../../ports/model.js";
import type { ApprovalDecision, PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { TeamChanges, TeamPlan } from "../../ports/team.js";
import type { ToolResult } from "../../ports/tool.js";
import { ABORTED, onAbort, unlessAborted } from "../abort.js";
import type { Compactor } from "../compaction/compactor.js";
import type { Conversation } from "../conversation/conversation.js";
import { requestOf } from "../conversation/history.js";
import type { OutputCheck } from "../hooks/output-schema.js";
import type { ModelClient } from "../model-call/model-client.js";
import type { Gate } from "../permissions/gate.js";
import type { PromptBuilder } from "../prompt/prompt-builder.js";
import { fail } from "../result.js";
import { eventStream } from "../run/events.js";
import type { Run } from "../run/run.js";
import { checkRunOptions, type RunOptions } from "../run/run-options.js";
import type { RunQueue } from "../run/run-queue.js";
import type { Schema, ValueOf } from "../standard-schema.js";
import type { BuiltinToolBox } from "../tools/builtin/tool-box.js";
import type { ToolPipeline } from "../tools/pipeline.js";
import type { AgentApi, RunOutcome } from "./api.js";
import type { CacheWarmer } from "./cache-warmer.js";
import { announce, closePendingCalls, start } from "./dispatch.js";
import { blocksOf, type Input, readInput } from "./input.js";
import type { ReactLoop } from "./react-loop.js";
import { traceRun } from "./run-span.js";
import { answerAside } from "./side-question.js";
import type { ActiveTeammates } from "./team-runner.js";
import type { TurnRunner } from "./turn-runner.js";

/** What an embedder sees is documented in `AgentApi`. The other members are for our own front doors. */
export class Agent implements AgentApi {
  #conversation: Conversation;

  /** `assembleAgent` makes one. */
  constructor(
    conversation: Conversation,
    readonly gate: Gate,
    readonly builtins: BuiltinToolBox,
    private readonly runs: RunQueue,
    private readonly turns: TurnRunner,
    private readonly loop: ReactLoop,
    private readonly client: ModelClient,
    private readonly pipeline: ToolPipeline,
    private readonly prompts: PromptBuilder,
    private readonly compactor: Compactor,
    private readonly warmer: CacheWarmer | undefined,
    private readonly teammates: ActiveTeammates,
    private readonly outputCheckFor: (schema: Schema) => OutputCheck,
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

  set model(gateway: ModelGateway) {
    this.client.gateway = gateway;
  }

  get effort(): Effort | undefined {
    return this.client.effort;
  }

  set effort(effort: Effort | undefined) {
    this.client.effort = effort;
  }

  get mode(): PermissionMode {
    return this.gate.mode;
  }

  set mode(mode: PermissionMode) {
    this.gate.update({ mode });
  }

  /** Whether an earlier process left a call, such as a team, that the next run will carry on with. */
  get hasCallToResume(): boolean {
    return this.turns.hasCallToResume(this.#conversation);
  }

  subscribe(listener: RunListener): () => void {
    return this.runs.events.subscribe(listener);
  }

  submit<const S extends Schema = never>(input?: Input, options: RunOptions<S> = {}): Promise<RunOutcome<ValueOf<S>>> {
    checkRunOptions(options);
    const { blocks, answer } = readInput(input);
    const { approvals, outputSchema, typed } = options;
    const defersApprovals = approvals === "later" || answer !== undefined;
    const outputCheck = outputSchema && this.outputCheckFor(outputSchema);
    const run = this.#createRun(blocks ? requestOf({ role: "user", blocks }) : "");
    this.runs.steering.open(run);
    onAbort(run.signal, () => this.runs.steering.abandon(run));
    const take = () => this.turns.take(run, { blocks, answer, defersApprovals, outputCheck, typed });
    const outcome = this.runs.schedule(run, options, () => traceRun(run, this.model.card, blocks, take));
    return outcome as Promise<RunOutcome<ValueOf<S>>>;
  }

  stream(input?: Input, options: Omit<RunOptions, "onEvent"> = {}): AsyncIterable<RunEvent> {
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

  steer(input: string, teammate?: string): boolean {
    return teammate === undefined ? this.runs.steering.post(input) : this.teammates.steer(teammate, input);
  }

  /** Takes back the steering that no step has used. */
  unsteer(): string[] {
    return this.runs.steering.takeBack();
  }

  abort(teammate?: string): void {
    if (teammate === undefined) this.runs.active?.halt(ABORTED);
    else this.teammates.stop(teammate);
  }

  approve(id: string, decision: ApprovalDecision): boolean {
    return this.runs.approvals.answer(id, decision);
  }

  answer(id: string, answer: string | undefined): boolean {
    return this.runs.questions.answer(id, answer);
  }

  /** Refuses the waiting approvals and the active run's later ones, for when the user has gone. */
  refuseApprovals(): void {
    this.runs.approvals.attend(false);
    this.runs.questions.attend(false);
  }

  snapshot(): Snapshot {
    const run = this.runs.active;
    return this.turns.snapshotOf(run?.conversation ?? this.#conversation, run);
  }

  /** Closes this conversation and opens another. Call it while no run is active. */
  async switchTo(conversation: Conversation): Promise<void> {
    const left = this.#conversation;
    await this.warmer?.stop();
    await this.prompts.syncSettings(this.#createRun());
    this.#conversation = conversation;
    this.builtins.forgetReads();
    this.gate.update({ allowsEdits: false });
    await left.close();
    // A fork is stored at once, since it already has messages that could be lost.
    if (conversation.state.messages.length > 0) await this.prompts.begin(this.#createRun(), "");
  }

  close(): Promise<void> {
    return this.runs.close(async () => {
      await this.warmer?.stop();
      await this.builtins.stopCommands();
      await this.prompts.syncSettings(this.#createRun());
      await this.#conversation.close();
      await this.onClose?.();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #createRun(prompt?: string): Run {
    return this.runs.create(this.#conversation, prompt);
  }

  /** Prepares the history for a record that doesn't come from a model's reply. */
  async #prepareHistory(run: Run, title: string): Promise<void> {
    await this.prompts.begin(run, title);
    await closePendingCalls(run, this.pipeline, false);
  }
}
