// Kept apart from the SDK, whose types would otherwise reach the library's users.
import type { JsonObject } from "../../ports/message.js";

/** A tool under the name that its server knows. */
export interface ServerTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly readOnly: boolean;
}

export interface ToolList {
  /** Sorted by name, whatever order the server used. */
  readonly tools: readonly ServerTool[];
  readonly problems: readonly string[];
}
