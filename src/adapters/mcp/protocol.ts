import type { JsonObject } from "../../ports/message.js";

/** The first revision of the protocol without `initialize`, and the newest that we speak. */
export const STATELESS_REVISION = "2026-07-28";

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
