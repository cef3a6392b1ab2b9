import type { RunError } from "../../ports/events.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { CallPart, ToolResult } from "../../ports/tool.js";
import type { Run } from "./run.js";

/** A call that passed validation. A patch comes as one `edit_file` or `write_file` for each of its files. */
export interface CheckedCall extends CallPart {
  /** The tool that the model really called, if this is only a part of that call. */
  readonly partOf?: string;
}

/** Another input for a call. It is validated, shown to the other hooks and put to the gate, as the model's own was. */
export interface Rewrite {
  readonly input: JsonObject;
  /** Added to the result, so that the model knows what ran. */
  readonly note: string;
}

/** The one way to extend the loop: users' hooks, subfolder rules, output schemas and teammates' limits all use it. */
export interface RunHook {
  /** Has `beforeStep` run for subagents too, as `beforeTool` and `afterTool` always do. */
  readonly preparesSubagents?: boolean;
  /**
   * Runs before a prompt or steering is stored. Text goes to the model with it, and a failure refuses it. A side
   * question can only be refused.
   */
  beforePrompt?(prompt: string, run: Run, isAside?: boolean): Promise<Result<string | undefined, RunError>>;
  /** Runs before each request. */
  beforeStep?(run: Run): Promise<void>;
  /** Text refuses the call, and is the reason that the model gets. */
  beforeTool?(call: CheckedCall, run: Run): Promise<string | Rewrite | undefined>;
  /** Text is added to the result. `path` is the real path that the gate judged. */
  afterTool?(call: CheckedCall & { readonly path: string }, result: ToolResult, run: Run): Promise<string | undefined>;
  /** Text goes back to the model in place of ending the run. `objections` counts this hook's earlier ones in the run. */
  beforeSettle?(answer: string, objections: number, run: Run): Promise<Result<string | undefined, RunError>>;
  /** Runs when the agent is closed. */
  close?(): Promise<void>;
}
