import { count, formatCost, formatTokens } from "../../../domain/text/amounts.js";
import type { TaskReport, TeamPreview, TeamReport } from "../../../ports/team.js";
import { boardTask, isActive } from "../state/board-task.js";
import type { ChangeTotals } from "../state/changes.js";
import type { SummaryEntry } from "../state/entry.js";
import { textWidth } from "../text/cells.js";
import { joined, type Row } from "../text/row.js";
import { muted, type Span, spaces, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { DOT, keyHints, lineCounts, MARKS, TASK_MARKS } from "./marks.js";

interface TaskLine {
  readonly mark?: Span;
  readonly title: string;
  readonly facts: readonly (string | false | null | undefined)[];
}

/** A longer title pushes only its own facts out of line. */
const WIDEST_ALIGNED_TITLE = 32;

export function summaryRows(entry: SummaryEntry): Row[] {
  switch (entry.kind) {
    case "welcome":
      return welcomeRows(entry.version);
    case "turn-end":
      return turnEndRows(entry.changes);
    case "team-plan":
      return teamPlanRows(entry.preview);
    case "team-result":
      return teamResultRows(entry.report, entry.hasBoard ? keyHints(["ctrl+t", "board"]) : []);
  }
}

function welcomeRows(version: string): Row[] {
  return [
    [strong("indusagi", "accent"), muted(` ${version}`)],
    keyHints(["/", "commands"], ["@", "files"], ["!", "shell"], ["?", "keys"]),
  ];
}

function turnEndRows(changes: ChangeTotals): Row[] {
  const { files, lastCommand } = changes;
  const evidence = lastCommand
    ? span(`last command ${lastCommand}`, lastCommand === "passed" ? "muted" : "bad")
    : muted("nothing run since");
  const edited = [muted(`Edited ${count(files, "file")} `), ...lineCounts(changes)];
  return [joined([edited, [evidence], [span("/diff")], [span("/undo")]], DOT)];
}

function teamPlanRows(preview: TeamPreview): Row[] {
  const { tasks, teammates } = preview;
  const checked = tasks.filter(({ verify }) => verify).length;
  const check = preview.verify
    ? muted(`checked by ${label(preview.verify)}`)
    : span(checked > 0 ? `${checked} with a check` : "no check", checked === tasks.length ? "muted" : "warning");
  const size = span(`${count(tasks.length, "task")} for ${count(teammates.length, "teammate")}`);
  const lines = tasks.map(boardTask).map(({ title, teammate, after }) => ({
    title,
    facts: [teammate, after.length > 0 && `after ${after.join(", ")}`],
  }));
  return [[strong("Team plan  "), size, DOT, check], ...taskListRows(lines)];
}

function teamResultRows(report: TeamReport, hints: Row): Row[] {
  const tone = ({ completed: "good", partial: "warning", failed: "bad" } as const)[report.status];
  const totals = [
    [span(`${report.tasks_completed} of ${count(report.total_tasks, "task")}`)],
    [muted(`${formatTokens(report.total_tokens_used)} tokens`)],
    report.total_cost > 0 ? [muted(formatCost(report.total_cost))] : [],
    hints,
  ];
  return [
    [strong(`Team ${report.status}  `, tone), ...joined(totals, DOT)],
    ...taskListRows(report.tasks.map(resultLine)),
    ...(report.reason ? [[spaces(2), MARKS.attention, span(` ${label(report.reason)}`)]] : []),
  ];
}

function resultLine({ title, status, teammate, files, checked, reason, patch }: TaskReport): TaskLine {
  const changed = files.length > 0 && `${count(files.length, "file")} · ${checked ? "checked" : "not checked"}`;
  // A task that is still under way in a report was cut short by a pause.
  const mark = isActive({ status }) ? MARKS.stopped : TASK_MARKS[status];
  return { mark, title: label(title), facts: [teammate, changed, reason, patch && `kept in ${patch}`] };
}

function taskListRows(lines: readonly TaskLine[]): Row[] {
  const digits = String(lines.length).length;
  const column = Math.min(WIDEST_ALIGNED_TITLE, Math.max(...lines.map(({ title }) => textWidth(title))));
  return lines.map(({ mark, title, facts }, index) => [
    spaces(2),
    ...(mark ? [mark, spaces(1)] : []),
    muted(`${String(index + 1).padStart(digits)} `),
    span(title),
    spaces(column - textWidth(title)),
    muted(`  ${label(facts.filter(Boolean).join(" · "))}`),
  ]);
}
