import type { PlanEntry, SessionUpdate } from "@agentclientprotocol/sdk";
import type { RunEvent, TeamEvent } from "../../ports/events.js";
import type { Message, TaskItem } from "../../ports/message.js";
import type { SessionStatus } from "../../ports/view.js";
import { noticeOf } from "../repl/activity.js";
import { TeamActivity } from "../repl/team-activity.js";
import { chunk, remark } from "./content.js";
import type { ToolCalls } from "./tool-calls.js";

/** Words a session's events as the protocol's updates. */
export class Updates {
  readonly #teams = new TeamActivity((event) => [noticeOf(event) ?? []].flat());

  constructor(
    private readonly calls: ToolCalls,
    private readonly status: () => SessionStatus,
  ) {}

  of(event: RunEvent): SessionUpdate[] {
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
      default: {
        const notice = noticeOf(event);
        return notice === undefined ? this.calls.updatesFor(event) : [remark(notice)];
      }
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
    if (lines.length > 0) return [remark(lines.join("\n"))];
    return event.kind === "teammate"
      ? this.calls.updatesFor(event.event, event.teammate, `${team}/${event.task}/`)
      : [];
  }

  #replay({ role, blocks }: Message): SessionUpdate[] {
    return blocks.flatMap((block): SessionUpdate[] => {
      switch (block.kind) {
        case "text":
          return block.note ? [] : [chunk(role === "user" ? "user_message_chunk" : "agent_message_chunk", block.text)];
        case "thinking":
          return block.text ? [chunk("agent_thought_chunk", block.text)] : [];
        case "image": {
          const content = { type: "image", mimeType: block.mediaType, data: block.data } as const;
          return [{ sessionUpdate: "user_message_chunk", content }];
        }
        case "tool_call":
          return this.calls.updatesFor({ ...block, kind: "tool_started" });
        default: {
          const { callId: id, output, isError, detail } = block;
          return this.calls.updatesFor({
            kind: "tool_finished",
            id,
            name: "",
            outcome: { id, output, isError, detail },
          });
        }
      }
    });
  }
}

function plan(tasks: readonly TaskItem[]): SessionUpdate {
  const entries = tasks.map(
    ({ title, status }): PlanEntry =>
      status === "blocked"
        ? { content: `${title} (blocked)`, status: "pending", priority: "medium" }
        : { content: title, status, priority: "medium" },
  );
  return { sessionUpdate: "plan", entries };
}
