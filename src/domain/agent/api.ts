/// <reference lib="esnext.disposable" preserve="true" />
import type { RunError, RunEvent, RunListener, Snapshot } from "../../ports/events.js";
import type { JobControls } from "../../ports/jobs.js";
import type { Effort, ModelGateway } from "../../ports/model.js";
import type { ApprovalDecision, PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { Conversation } from "../conversation/conversation.js";
import type { RunOptions } from "../run/run-options.js";
import type { Schema, ValueOf } from "../standard-schema.js";
import type { Input } from "./input.js";

/** How a run ended. It failed if `error` is set, and paused if `approval` is. */
export interface RunOutcome<Output = unknown> extends Snapshot {
  /** The model's last words. Empty if the run failed or paused. */
  readonly answer: string;
  /** The answer's value, if the run had an `outputSchema` and neither failed nor paused. */
  readonly output?: Output;
}

/** One conversation with a model that can use tools. Commands go in, and events come out. Runs happen in order. */
export interface AgentApi extends AsyncDisposable {
  readonly conversation: Conversation;
  /** The commands that run in the background. */
  readonly jobs: JobControls;
  /** A change takes effect at the next request. */
  model: ModelGateway;
  /** A change takes effect at the next request. Undefined leaves it to the model. */
  effort: Effort | undefined;
  /** A change takes effect at the next call. */
  mode: PermissionMode;

  /** Runs the input to its end. Without one, carries on from the last stored step. Failures are in the outcome. */
  submit<const S extends Schema = never>(input?: Input, options?: RunOptions<S>): Promise<RunOutcome<ValueOf<S>>>;
  /** `submit` as an async iterable that ends with `settled` or `faulted`. Leaving the loop stops the run. */
  stream(input?: Input, options?: Omit<RunOptions, "onEvent">): AsyncIterable<RunEvent>;
  /** Hears the events of every run. Returns a function that stops listening. */
  subscribe(listener: RunListener): () => void;
  snapshot(): Snapshot;

  /** Queues text for the next step of this agent, or of a teammate. False if that agent isn't running. */
  steer(input: string, teammate?: string): boolean;
  /** Stops the active run, or one teammate's task. */
  abort(teammate?: string): void;
  /** Answers an `approval_requested` event. False if nothing waits under that id. */
  approve(id: string, decision: ApprovalDecision): boolean;
  /** Answers a `question_asked` event, or dismisses it. False if nothing waits under that id. */
  answer(id: string, answer: string | undefined): boolean;
  /** Replaces the older history with a summary. `focus` says what that must keep. */
  compact(options?: Pick<RunOptions, "signal" | "onEvent"> & { focus?: string }): Promise<Result<unknown, RunError>>;

  /** Stops every run and every process that this agent started, and closes the conversation. */
  close(): Promise<void>;
}
