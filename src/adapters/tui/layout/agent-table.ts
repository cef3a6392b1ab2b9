import { formatCost, formatDuration } from "../../../domain/text/amounts.js";
import type { ApprovalRequest } from "../../../ports/permission.js";
import type { AgentLog } from "../state/agent-log.js";
import { isActive } from "../state/board-task.js";
import type { TeamBoard, Teammate } from "../state/team-board.js";
import { fieldsThatFit, totalWidth } from "../text/columns.js";
import { fit, joined, type Row, rowWidth } from "../text/row.js";
import { muted, spaces, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { subjectOf } from "./dialog-rows.js";
import { windowStart } from "./list-rows.js";
import { elapsed, lineCounts, percent } from "./marks.js";

export interface TeamScene {
  readonly board: TeamBoard;
  readonly lead: AgentLog;
  /** The approval that is waiting for the user. */
  readonly request: ApprovalRequest | undefined;
  readonly now: number;
}

interface Column {
  readonly title: string;
  /** Columns drop from the highest rank. */
  readonly rank: number;
  readonly widest: number;
  readonly align?: "right";
  cell(agent: Teammate, scene: TeamScene): Row;
}

const GAP = 2;
/** The pointer and number on the left, and one cell on the right. */
const MARGINS = 5;
const CHECKS = { passed: span("passed", "good"), failed: span("failed", "bad"), stale: span("stale", "warning") };
const ACTIVITY: Column = { title: "doing now", rank: 1, widest: 22, cell: activity };

const COLUMNS: readonly Column[] = [
  { title: "agent", rank: 0, widest: 14, cell: name },
  {
    title: "task",
    rank: 4,
    widest: 22,
    cell: ({ task }) => (task ? [span(`${task.number} ${task.title}`, isActive(task) ? undefined : "muted")] : []),
  },
  ACTIVITY,
  { title: "quiet", rank: 7, widest: 6, align: "right", cell: quiet },
  { title: "changes", rank: 5, widest: 11, align: "right", cell: ({ log }) => lineCounts(log.changes) },
  { title: "check", rank: 3, widest: 6, cell: ({ check }) => (check ? [CHECKS[check]] : []) },
  {
    title: "ctx",
    rank: 6,
    widest: 4,
    align: "right",
    cell: ({ log }) => [muted(log.contextShare ? percent(log.contextShare) : "")],
  },
  {
    title: "cost",
    rank: 2,
    widest: 8,
    align: "right",
    cell: ({ log }) => [span(log.cost === undefined ? "" : formatCost(log.cost))],
  },
];

/** A header, and a row for each agent that fits in `height`. The present action takes the spare width. */
export function agentTableRows(scene: TeamScene, width: number, height: number): Row[] {
  const { board, lead } = scene;
  const agents = [{ name: "lead", log: lead }, ...board.teammates];
  const measured = COLUMNS.map((column) => {
    const cells = [[muted(column.title)], ...agents.map((agent) => column.cell(agent, scene))];
    const natural = column === ACTIVITY ? Infinity : Math.max(...cells.map(rowWidth));
    return { column, cells, rank: column.rank, width: Math.min(column.widest, natural) };
  });
  const room = width - MARGINS;
  const kept = fieldsThatFit(measured, room, GAP);
  const widths = kept.map((own) => own.width);
  const spare = room - totalWidth(widths, GAP);
  const rowAt = (line: number) =>
    joined(
      kept.map(({ column, cells, width: own }) =>
        fit(cells[line] ?? [], column === ACTIVITY ? own + spare : own, column.align),
      ),
      spaces(GAP),
    );
  const selected = board.selected ? agents.indexOf(board.selected) : 0;
  const asker = agents.findIndex((agent) => agent.name === scene.request?.asker);
  const start = windowStart(agents.length, asker === -1 ? selected : asker, height - 1);
  const rows = agents.map((_, at) => [
    strong(at === selected ? "▸ " : "  ", "accent"),
    muted(at < 9 ? `${at + 1} ` : "  "),
    ...rowAt(at + 1),
  ]);
  return [[spaces(4), ...rowAt(0)], ...rows.slice(start, start + height - 1)];
}

function name(agent: Teammate, { board, lead }: TeamScene): Row {
  return [strong(label(agent.name), agent.log === (board.selected?.log ?? lead) ? "accent" : undefined)];
}

function quiet({ task, log }: Teammate, { now }: TeamScene): Row {
  const ms = elapsed(log.heardAt, now);
  return isActive(task) && ms > 0 ? [span(formatDuration(ms), ms >= 60_000 ? "warning" : "muted")] : [];
}

function activity(agent: Teammate, { board, lead, request }: TeamScene): Row {
  const { task, log } = agent;
  if (request?.asker === agent.name)
    return [strong(`needs you: ${request.action} ${label(subjectOf(request))}`, "warning")];
  if (log === lead) return [muted(board.ended ? "" : "waiting for the team")];
  if (task?.status === "checking") return [span("running the check")];
  if (isActive(task)) return [span(task?.status === "planning" ? `planning: ${log.activity}` : log.activity)];
  const next = board.tasks.find(({ status, teammate }) => status === "waiting" && teammate === agent.name);
  const awaited = next ? board.awaited(next) : [];
  if (next && board.ended) return [muted("paused")];
  if (awaited.length > 0) return [muted(`waiting for ${awaited.join(", ")}`)];
  if (next || !task) return [muted("free")];
  return [task.status === "failed" ? span("failed", "bad") : muted("done")];
}
