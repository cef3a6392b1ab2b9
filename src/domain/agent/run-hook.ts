import type { RunError } from "../../ports/events.js";
import type { JsonObject } from "../../ports/message.js";
import type { Access } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { ToolResult } from "../../ports/tool.js";
import type { Run } from "./run.js";

/** A call that passed validation. */
export interface CheckedCall {
  readonly name: string;
  readonly input: JsonObject;
  readonly access: Access;
}

/** The one way to extend the loop: users' hooks, subfolder rules, output schemas and teammates' limits all use it. */
export interface RunHook {
  /** Runs before each request. */
  beforeStep?(run: Run): Promise<void>;
  /** Text refuses the call, and is the reason that the model gets. */
  beforeTool?(call: CheckedCall, run: Run): Promise<string | undefined>;
  /** Text is added to the result. `path` is the real path that the gate judged. */
  afterTool?(call: CheckedCall & { readonly path: string }, result: ToolResult, run: Run): Promise<string | undefined>;
  /** Text goes back to the model in place of ending the run. `objections` counts this hook's earlier ones in the run. */
  beforeSettle?(answer: string, objections: number, run: Run): Promise<Result<string | undefined, RunError>>;
}
