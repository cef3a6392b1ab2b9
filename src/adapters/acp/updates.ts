import type { PlanEntry, SessionUpdate, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { resolvePath } from "../../domain/paths.js";
import { oneLine, tail } from "../../domain/text/clip.js";
import { revealed } from "../../domain/text/printable.js";
import { isInterim } from "../../domain/text/result-wording.js";
import { diffsOf } from "../../domain/tools/results.js";
import type { RunEvent, TeamEvent, ToolOutcome } from "../../ports/events.js";
import type { Message, TaskItem } from "../../ports/message.js";
import type { ApprovalRequest } from "../../ports/permission.js";
import type { SessionStatus } from "../../ports/view.js";
import { noticeLines } from "../repl/activity.js";
import { approvalVerb } from "../repl/approval-choices.js";
import { describeCall } from "../repl/describe-call.js";
import { describeReport } from "../repl/describe-report.js";
import { agentName } from "../repl/describe-team-event.js";
import { describeJobEnd } from "../repl/job-wording.js";
import { TeamActivity } from "../repl/team-activity.js";
import { isTeamTool, reportIn } from "../repl/team-calls.js";
import { chunk, diffs, programMessage, verbatim } from "./content.js";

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
  ["recall_output", "read"],
  ["manage_job", "execute"],
]);

/** Translates a session's events into the protocol's updates. */
export class Updates {
  readonly #teams = new TeamActivity(noticeLines);
  /** A team goes on while its lead writes. Its updates wait, so that they don't break the lead's message. */
  readonly #teamNews: SessionUpdate[] = [];
  #isWriting = false;

  constructor(
    private readonly calls: ToolCalls,
    private readonly status: () => SessionStatus,
  ) {}

  of(event: RunEvent): SessionUpdate[] {
    const updates = this.#translate(event);
    if (event.kind !== "team") this.#isWriting = event.kind === "text_delta";
    if (!this.#isWriting) return [...this.#teamNews.splice(0), ...updates];
    if (event.kind !== "team") return updates;
    this.#teamNews.push(...updates);
    return [];
  }

  #translate(event: RunEvent): SessionUpdate[] {
    switch (event.kind) {
      case "text_delta":
        return [chunk("agent_message_chunk", event.delta)];
      case "thinking_delta":
        return [chunk("agent_thought_chunk", event.delta)];
      case "tasks":
        return [plan(event.items)];
      case "usage":
        return [this.#usage(event)];
      case "team":
        return this.#team(event.team, event.event);
      case "subagent":
        return this.calls.updatesFor(event.event, event.name, `${event.call}/`);
      case "job":
        return event.job.state === "ended" ? [programMessage(describeJobEnd(event.job))] : [];
      case "settled":
      case "faulted":
        return this.calls.abandon();
      case "conversation":
        return [
          ...event.snapshot.messages.flatMap((message) => this.#replay(message)),
          ...this.calls.abandon(),
          ...(event.tasks.length > 0 ? [plan(event.tasks)] : []),
          this.#usage(this.status()),
        ];
      default:
        return [...noticeLines(event).map(programMessage), ...this.calls.updatesFor(event)];
    }
  }

  #usage({ contextTokens, contextWindow }: Pick<SessionStatus, "contextTokens" | "contextWindow">): SessionUpdate {
    const { priced, spent } = this.status();
    const cost = priced ? { amount: spent.cost, currency: "USD" } : undefined;
    return { sessionUpdate: "usage_update", used: contextTokens, size: contextWindow, cost };
  }

  /** A team's progress is told in the chat, and its teammates' calls are shown under their names. */
  #team(team: string, event: TeamEvent): SessionUpdate[] {
    const lines = this.#teams.linesFor(team, event);
    if (lines.length > 0) return [programMessage(lines.join("\n"))];
    if (event.kind !== "teammate") return [];
    const { teammate, task, candidate } = event;
    const scope = candidate === undefined ? `${team}/${task}/` : `${team}/${task}/${candidate}/`;
    return this.calls.updatesFor(event.event, agentName(teammate, candidate), scope);
  }

  #replay({ role, blocks }: Message): SessionUpdate[] {
    return blocks.flatMap((block): SessionUpdate[] => {
      switch (block.kind) {
        case "text":
          if (block.note) return storedReport(block.text);
          return [chunk(role === "user" ? "user_message_chunk" : "agent_message_chunk", block.text)];
        case "thinking":
          return block.text ? [chunk("agent_thought_chunk", block.text)] : [];
        case "image": {
          const content = { type: "image", mimeType: block.mediaType, data: block.data } as const;
          return [{ sessionUpdate: "user_message_chunk", content }];
        }
        case "tool_call":
          return this.calls.updatesFor({ ...block, kind: "tool_started" });
        default: {
          const report = this.calls.isTeamCall(block.callId) ? storedReport(block.output) : [];
          return [...report, ...this.calls.finish(block.callId, block)];
        }
      }
    });
  }
}

/** A team's report, in the words that the chat showed when the team ended. Any other text gives nothing. */
function storedReport(text: string): SessionUpdate[] {
  const report = reportIn(text);
  return report ? [programMessage(describeReport(report).join("\n"))] : [];
}

function plan(tasks: readonly TaskItem[]): SessionUpdate {
  const entries = tasks.map(({ title, status }): PlanEntry => {
    if (status === "blocked") return { content: `${title} (blocked)`, status: "pending", priority: "medium" };
    return { content: title, status, priority: "medium" };
  });
  return { sessionUpdate: "plan", entries };
}

interface OpenCall {
  readonly caller: string;
  readonly name: string;
  readonly title: string;
  output: string;
}

/** Tracks the calls of the lead and its teammates. */
export class ToolCalls {
  readonly #open = new Map<string, OpenCall>();

  constructor(private readonly folder: string) {}

  /** `scope` keeps a teammate's call ids apart from everyone else's. */
  updatesFor(event: RunEvent, caller = LEAD, scope = ""): SessionUpdate[] {
    if (!("id" in event)) return [];
    const toolCallId = scope + event.id;
    if (event.kind === "tool_started") return [this.#start(toolCallId, caller, event)];
    if (event.kind === "tool_finished") return this.finish(toolCallId, event.outcome);
    const call = this.#open.get(toolCallId);
    if (!call || event.kind !== "tool_output") return [];
    call.output = tail(call.output + event.delta, LIVE_OUTPUT_CHARS);
    return [{ sessionUpdate: "tool_call_update", toolCallId, content: [verbatim(call.output)] }];
  }

  isTeamCall(toolCallId: string): boolean {
    return isTeamTool(this.#open.get(toolCallId)?.name ?? "");
  }

  finish(toolCallId: string, { output, isError, detail }: Omit<ToolOutcome, "id">): SessionUpdate[] {
    const begun = this.#open.get(toolCallId)?.title;
    // A completed call would otherwise read as a completed team.
    const title = this.isTeamCall(toolCallId) && isInterim(output) ? `${begun} (the team goes on)` : begun;
    if (!this.#open.delete(toolCallId)) return [];
    const changes = diffsOf(detail).flatMap((file) =>
      diffs(resolvePath(this.folder, file.path), file.hunks, file.created),
    );
    const content = changes.length > 0 ? changes : [verbatim(output)];
    return [
      { sessionUpdate: "tool_call_update", toolCallId, title, status: isError ? "failed" : "completed", content },
    ];
  }

  /** Fails the calls that will get no result. */
  abandon(): SessionUpdate[] {
    const ids = [...this.#open.keys()];
    this.#open.clear();
    return ids.map((toolCallId) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
  }

  /** An approval request as a call. It has a call's id only if the asker has exactly one under way. */
  question(request: ApprovalRequest): Partial<ToolCallUpdate> {
    const { asker, subject, reason, hunks = [] } = request;
    const [only, ...others] = [...this.#open].filter(([, { caller }]) => caller === asker);
    return {
      toolCallId: others.length === 0 ? only?.[0] : undefined,
      title: titleOf(asker, approvalVerb(request), subject),
      content: [verbatim(revealed(`${subject}\n\nAsking because ${reason}.`)), ...diffs(subject, hunks)],
    };
  }

  #start(toolCallId: string, caller: string, { name, input }: { name: string; input: unknown }): SessionUpdate {
    const { verb, subject } = describeCall(name, input);
    const title = titleOf(caller, verb, subject);
    this.#open.set(toolCallId, { caller, name, title, output: "" });
    const kind = KINDS.get(name) ?? "other";
    const path = (input as { path?: unknown } | undefined)?.path;
    // A teammate works in a copy, which the editor shouldn't follow it into.
    const isLocal = caller === LEAD && (kind === "read" || kind === "edit") && typeof path === "string";
    const locations = isLocal && !path.startsWith("~") ? [{ path: resolvePath(this.folder, path) }] : [];
    return { sessionUpdate: "tool_call", toolCallId, title, kind, status: "in_progress", locations, rawInput: input };
  }
}

function titleOf(caller: string, verb: string, subject: string): string {
  return oneLine(revealed(`${caller === LEAD ? "" : `${caller}: `}${verb} ${subject}`), TITLE_CHARS);
}
