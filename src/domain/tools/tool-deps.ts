import type { Randomness } from "../../ports/clock.js";
import type { Differ, FileSystem, PdfReader, Searcher } from "../../ports/files.js";
import type { JsonObject } from "../../ports/message.js";
import type { Access } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { TeamChanges, TeamPlan } from "../../ports/team.js";
import type { CallPart, Tool, ToolContext, ToolResult } from "../../ports/tool.js";
import type { Web } from "../../ports/web.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import type { ValueOf } from "../standard-schema.js";
import type { Commands } from "./commands.js";
import type { ReadTracker } from "./read-tracker.js";

/** What one agent's built-in tools work with. */
export interface ToolDeps {
  readonly files: FileSystem;
  readonly searcher: Searcher;
  readonly differ: Differ;
  readonly pdfReader?: PdfReader;
  readonly commands: Commands;
  readonly mask: SecretMask;
  readonly reads: ReadTracker;
  readonly web: Web;
  readonly random: Randomness;
  readonly teams?: {
    lead(plan: TeamPlan, callId: string): Promise<ToolResult>;
    manage(changes: TeamChanges, callId: string): Promise<ToolResult> | undefined;
  };
}

/** A tool that is defined once, and given each agent's own dependencies. */
export interface Builtin<Input = JsonObject> extends Omit<Tool, "access" | "parts" | "run"> {
  access?(input: Input, deps: ToolDeps): Access;
  parts?(input: Input, deps: ToolDeps): Result<readonly CallPart[]>;
  run(input: Input, context: ToolContext, deps: ToolDeps): Promise<ToolResult> | ToolResult;
}

export function defineBuiltin<const Schema extends JsonObject>(
  tool: Builtin<ValueOf<Schema>> & { readonly inputSchema: Schema },
): Builtin {
  return tool as Builtin;
}
