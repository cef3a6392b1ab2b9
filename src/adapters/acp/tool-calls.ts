import type { SessionUpdate, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { resolvePath } from "../../domain/paths.js";
import { oneLine, tail } from "../../domain/text/clip.js";
import { revealed } from "../../domain/text/printable.js";
import { describeCall, diffsOf } from "../../domain/tools/describe-call.js";
import type { RunEvent, ToolOutcome } from "../../ports/events.js";
import type { ApprovalRequest } from "../../ports/permission.js";
import { diffs, verbatim } from "./content.js";

const LEAD = "lead";
const TITLE_CHARS = 200;
/** Each update replaces the last, so only the end of live output is sent. */
const LIVE_OUTPUT_CHARS = 4000;

const KINDS = new Map<string, ToolKind>([
  ["read_file", "read"],
  ["list_directory", "search"],
  ["search_files", "search"],
  ["web_search", "fetch"],
  ["web_fetch", "fetch"],
  ["update_task_list", "think"],
  ["write_file", "edit"],
  ["edit_file", "edit"],
  ["apply_patch", "edit"],
  ["run_command", "execute"],
  ["manage_job", "execute"],
]);

interface OpenCall {
  readonly caller: string;
  readonly title: string;
  output: string;
}

/** Follows the calls of the lead and its teammates. */
export class ToolCalls {
  readonly #open = new Map<string, OpenCall>();

  constructor(private readonly folder: string) {}

  /** `scope` keeps a teammate's call ids apart from everyone else's. */
  updatesFor(event: RunEvent, caller = LEAD, scope = ""): SessionUpdate[] {
    if (!("id" in event)) return [];
    const toolCallId = scope + event.id;
    if (event.kind === "tool_started") return [this.#start(toolCallId, caller, event)];
    const call = this.#open.get(toolCallId);
    if (call && event.kind === "tool_output") {
      call.output = tail(call.output + event.delta, LIVE_OUTPUT_CHARS);
      return [{ sessionUpdate: "tool_call_update", toolCallId, content: [verbatim(call.output)] }];
    }
    if (!call || event.kind !== "tool_finished") return [];
    this.#open.delete(toolCallId);
    return [{ sessionUpdate: "tool_call_update", toolCallId, title: call.title, ...this.#result(event.outcome) }];
  }

  /** Fails the calls that will get no result. */
  abandon(): SessionUpdate[] {
    const ids = [...this.#open.keys()];
    this.#open.clear();
    return ids.map((toolCallId) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
  }

  /** What the user is asked to judge. It names a call only if the asker has just one under way. */
  question({ asker, action, subject, reason, hunks = [] }: ApprovalRequest): Partial<ToolCallUpdate> {
    const [only, ...others] = [...this.#open].filter(([, { caller }]) => caller === asker);
    return {
      toolCallId: others.length === 0 ? only?.[0] : undefined,
      title: titleOf(asker, action, subject),
      content: [verbatim(`${revealed(subject)}\n\nAsking because ${reason}.`), ...diffs(subject, hunks)],
    };
  }

  #start(toolCallId: string, caller: string, { name, input }: { name: string; input: unknown }): SessionUpdate {
    const { verb, subject } = describeCall(name, input);
    const title = titleOf(caller, verb, subject);
    this.#open.set(toolCallId, { caller, title, output: "" });
    const kind = KINDS.get(name) ?? "other";
    const path = (input as { path?: unknown } | undefined)?.path;
    // A teammate works in a copy, which the editor shouldn't follow it into.
    const isLocal = caller === LEAD && (kind === "read" || kind === "edit") && typeof path === "string";
    const locations = isLocal && !path.startsWith("~") ? [{ path: resolvePath(this.folder, path) }] : [];
    return { sessionUpdate: "tool_call", toolCallId, title, kind, status: "in_progress", locations, rawInput: input };
  }

  #result({ output, isError, detail }: ToolOutcome): Pick<ToolCallUpdate, "status" | "content"> {
    const changes = diffsOf(detail).flatMap(({ path, hunks, created }) =>
      diffs(resolvePath(this.folder, path), hunks, created),
    );
    return { status: isError ? "failed" : "completed", content: changes.length > 0 ? changes : [verbatim(output)] };
  }
}

function titleOf(caller: string, verb: string, subject: string): string {
  return oneLine(revealed(`${caller === LEAD ? "" : `${caller}: `}${verb} ${subject}`), TITLE_CHARS);
}
