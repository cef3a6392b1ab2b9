import type { ImageBlock, JsonObject, TaskItem, ToolDetail } from "./message.js";
import type { Access, Grant } from "./permission.js";
import type { Result } from "./result.js";
import type { LeftRunning } from "./undo.js";

export interface ToolDescriptor {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema with an object at its root. */
  readonly inputSchema: JsonObject;
  /** A Lark grammar for a tool whose one argument is the text `input`. Capable models send that text without JSON. */
  readonly grammar?: string;
}

export interface ToolResult {
  readonly output: string;
  readonly isError?: boolean;
  readonly images?: readonly ImageBlock[];
  readonly detail?: ToolDetail;
  /** Replaces the conversation's task list. */
  readonly tasks?: readonly TaskItem[];
  /** Set if a process that it started runs on, so that undo covers what that changes. */
  readonly leftRunning?: LeftRunning;
}

export interface ToolContext {
  readonly callId: string;
  readonly signal: AbortSignal;
  /** The agent's working folder. */
  readonly folder: string;
  /** What the gate allowed for the declared access. */
  readonly grant: Grant;
  /** What the gate allowed for each of the call's `parts`, in order. */
  readonly grants?: readonly Grant[];
  /** Asks the gate about a need that only shows while running, such as a redirect. */
  permit(access: Access): Promise<Result<Grant>>;
  /** Shows live output. It doesn't enter the history. */
  progress(text: string): void;
}

/** A call, or a part of one, as hooks and the gate see it. */
export interface CallPart {
  readonly name: string;
  readonly input: JsonObject;
  readonly access: Access;
}

/** A tool runs only with input that passed its schema, and only after the gate allowed its access. */
export interface Tool<Input = JsonObject> extends ToolDescriptor {
  /** Consecutive reads run concurrently. A change runs alone, in order. */
  readonly effect: "read" | "change";
  /** Narrows `effect` for one call, whose input isn't validated yet. */
  effectOf?(input: JsonObject): "read" | "change";
  /** Set if it may destroy something for good, so that the user is asked first. */
  readonly destructive?: boolean;
  /** Set if it turns masks in its input back into the secrets. Any other change that quotes a mask is refused. */
  readonly restoresSecrets?: boolean;
  /** Set if running an interrupted call again carries on where it stopped. */
  readonly resumable?: boolean;
  /** Checks the input in place of `inputSchema`, and gives what `run` gets. A failure has one line for each issue. */
  parse?(input: JsonObject): Promise<Result<unknown, readonly string[]>>;
  /** What the gate must judge. Without it, the call is judged by its effect alone. */
  access?(input: Input): Access;
  /** In place of `access`, for a call that stands for several simpler ones. It runs only if every part is allowed. */
  parts?(input: Input): Result<readonly CallPart[]>;
  run(input: Input, context: ToolContext): Promise<ToolResult> | ToolResult;
}

export interface ToolBox {
  /** What the model is offered. Read before each request, so a box may gain tools. */
  descriptors(): readonly ToolDescriptor[];
  find(name: string): Tool | undefined;
  /** Lets a dispatching tool name the real call, which is then validated and judged in its place. */
  redirect?(name: string, input: JsonObject): { readonly name: string; readonly input: JsonObject } | undefined;
}

export interface SchemaValidator {
  /**
   * One line for each violation, and none for a valid value. Fails if the schema itself is unusable. A `format` such as
   * `date` is checked only if `formats` is set, since a tool's own server checks it.
   */
  violations(
    schema: JsonObject,
    value: unknown,
    options?: { readonly formats?: boolean },
  ): Promise<Result<readonly string[]>>;
}
