import { numberedLinesIn } from "../../../domain/files/line-window.js";
import { count, formatDuration } from "../../../domain/text/amounts.js";
import { bareAnswer, isInterim, newErrorsIn, opensWithJobStart } from "../../../domain/text/result-wording.js";
import { diffsOf } from "../../../domain/tools/results.js";
import type { FileDiff } from "../../../ports/files.js";
import { isReport, isTeamTool } from "../../repl/team-calls.js";
import { lineCount } from "../input/pastes.js";
import { changedLines } from "../state/changes.js";
import { mayHideFailure } from "../state/exit-code.js";
import type { CallEntry } from "../state/transcript.js";
import { clip, hang, indent, joined, type Row, spread } from "../text/row.js";
import { muted, type Span, spaces, span, strong } from "../text/span.js";
import { label, linesOf } from "../text/untrusted-text.js";
import { wrap, wrapText } from "../text/wrap.js";
import { diffRows } from "./diff-rows.js";
import { DOT, elapsed, lineCounts, MARKS, MAX_SPREAD_WIDTH, spinner } from "./marks.js";

/** Everything that an entry's rows depend on, besides the entry. */
export interface RenderOptions {
  readonly width: number;
  readonly expanded: boolean;
  /** Plain wrapping until the Markdown parser has loaded. */
  readonly markdown: (text: string, width: number) => Row[];
}

const EXCERPT = { running: 5, actions: 2, failed: 8, closing: 3, byUser: 40, diff: 24, minPerFile: 6 };
const BAR = [span("│ ", "line")];
/** Lines in which test runners, compilers and runtimes report a failure. */
const FAILURE =
  /^\s*(not ok\b|FAIL|--- FAIL|✖|✗|×|●|E {2,}|Traceback|(expected|actual|received|left|right)\s*:|location:)|\b\w*(Error|Exception)\b.*:|\berror(\[\w+\]| \w+)?:|\bpanic(ked at|:)|\bfatal:| [!=]==? .*\d$/i;
const NOT_A_FAILURE = /^\s*(ok\b|✓|✔|at |error: \|-|name:|code:|failureType:|✖ failing tests)/;
/** All but the last two parts of a long absolute path. */
const PATH_START = /(?<![\w:/.~-])(?:\/[\w.@-]+){3,}(?=(?:\/[\w.@-]+){2})/g;
const PASSES = /\b\d+ (tests? )?pass(ed|ing)\b|\bpass \d+/i;
const FAILURES = /\b[1-9]\d* (tests? )?fail(ed|ing|ures?)\b|\bfail [1-9]|^\s*(--- )?FAIL|^not ok\b/;

export function callRows(call: CallEntry, options: RenderOptions, now: number): Row[] {
  if (isShownElsewhere(call) && !options.expanded) return [];
  if (reachedTeam(call) && !options.expanded) return [callTitle(call, options.width, now)];
  const inner = { ...options, width: options.width - 2 };
  const whole = options.expanded && (call.subject.includes("\n") || call.subject.length > options.width - 32);
  const body = [
    ...(whole ? wrapText(call.subject, inner.width) : []),
    ...actionRows(call, inner),
    ...bodyRows(call, inner),
  ];
  return [callTitle(call, options.width, now), ...indent(body)];
}

export function callTitle(call: CallEntry, width: number, now: number): Row {
  // How a team fared is in its report, and says nothing about the call that waited for it.
  const isTeams = reachedTeam(call);
  const mark = call.state === "running" ? spinner(now) : isTeams ? MARKS.step : markOf(call);
  const agent =
    call.subagent && call.subagent.name !== "subagent" ? [span(`${label(call.subagent.name)}  `, "accent")] : [];
  const title = [mark, strong(` ${call.verb.padEnd(6)} `), ...agent, span(label(call.subject))];
  const remark = isTeams
    ? [muted(isInterim(call.text) ? "the team goes on" : "")]
    : joined([progressOf(call), outcome(call, now)], DOT);
  return spread(title, remark, Math.min(width, MAX_SPREAD_WIDTH));
}

/** A call that started a job is marked by how the job fares. */
function markOf({ state, job, subject }: CallEntry): Span {
  if (job?.state === "running") return MARKS.active;
  if (!job) return MARKS[state === "running" ? "active" : state];
  if (job.exitCode === undefined) return MARKS.stopped;
  return job.exitCode ? MARKS.failed : mayHideFailure(subject) ? MARKS.ended : MARKS.ok;
}

function progressOf({ job, subagent }: CallEntry): Row {
  if (subagent?.calls) return [muted(count(subagent.calls, "call"))];
  if (!job) return [];
  const ending =
    job.exitCode === undefined
      ? span("stopped", "warning")
      : span(`exit ${job.exitCode}`, job.exitCode ? "bad" : "muted");
  return [muted(`job ${label(job.id)}`), DOT, job.state === "running" ? span("running", "accent") : ending];
}

/** What a subagent is doing. Once it has answered, that is shown only on request. */
function actionRows({ subagent, state }: CallEntry, { width, expanded }: RenderOptions): Row[] {
  if (!subagent || (!expanded && state !== "running" && state !== "waiting")) return [];
  const shown = expanded ? subagent.actions : subagent.actions.slice(-EXCERPT.actions);
  return shown.map((action) => clip([MARKS.step, muted(` ${action}`)], width));
}

export function moreRow(lines: number): Row {
  return [muted(`… ${count(lines, "more line")} (ctrl+o)`)];
}

/** The plan and the team have their own views, unless the call was refused before there was anything to show. */
function isShownElsewhere({ name, state, text }: CallEntry): boolean {
  if (name === "spawn_agent_team") return text === "" || isReport(text);
  return name === "update_task_list" && state !== "failed";
}

/** Whether it is a team's call that gave a report, or news of a team that goes on. */
function reachedTeam({ name, text }: CallEntry): boolean {
  return isTeamTool(name) && (isReport(text) || isInterim(text));
}

function outcome({ state, detail, exitCode, text, name, startedAt, job }: CallEntry, now: number): Row {
  if (job) return [];
  if (state === "running") return now - startedAt < 1000 ? [] : [muted(formatDuration(elapsed(startedAt, now)))];
  if (state !== "ok" && state !== "ended" && state !== "failed") return [span(state, "warning")];
  if (detail?.kind === "diff") return fileSummary(detail);
  if (detail?.kind === "diffs") return lineCounts(changedLines(detail.files.flatMap(({ hunks }) => hunks)));
  const took = detail?.kind === "command" ? [muted(formatDuration(Math.max(100, detail.durationMs)))] : [];
  if (state === "failed") return joined([[span(exitCode ? `exit ${exitCode}` : "failed", "bad")], took], DOT);
  if (name === "run_command" || !text.includes("\n")) return took;
  return [muted(count((name === "read_file" && numberedLinesIn(text)) || lineCount(text), "line"))];
}

function fileSummary({ created, deleted, hunks }: FileDiff): Row {
  return [muted(deleted ? "deleted " : created ? "new " : ""), ...lineCounts(changedLines(hunks))];
}

/** Several files share one diff's height, each under its name. */
function fileRows(files: readonly FileDiff[], { width, expanded }: RenderOptions): Row[] {
  const max = expanded ? Infinity : Math.max(Math.floor(EXCERPT.diff / files.length), EXCERPT.minPerFile);
  return files.flatMap((file) => {
    const hidden = file.hunks.reduce((sum, { lines }) => sum + lines.length, -max);
    const heading = spread([span(label(file.path))], fileSummary(file), Math.min(width, MAX_SPREAD_WIDTH));
    return [
      ...(files.length > 1 ? [heading] : []),
      ...diffRows(file.hunks, width, max),
      ...(hidden > 0 ? [moreRow(hidden)] : []),
    ];
  });
}

/** What a language server found wrong with an edit, as the model was told it. */
function newErrorRows(result: string, { width, expanded }: RenderOptions): Row[] {
  const errors = newErrorsIn(result);
  if (!errors) return [];
  const lines = linesOf(errors.trimEnd());
  const shown = expanded ? lines : lines.slice(0, EXCERPT.failed);
  const rows = hang(wrapText(shown.join("\n"), width - 2, "warning"), [MARKS.attention, spaces(1)]);
  return shown.length < lines.length ? [...rows, moreRow(lines.length - shown.length)] : rows;
}

function bodyRows(call: CallEntry, options: RenderOptions): Row[] {
  const files = diffsOf(call.detail);
  if (files.length > 0) return [...fileRows(files, options), ...newErrorRows(call.text, options)];
  const { width, expanded } = options;
  const output = call.text.slice(0, call.statusAt).trimEnd();
  // The first line of a job's start gives its id, which the title has.
  const lines = (output ? linesOf(output) : []).slice(call.job && opensWithJobStart(output) ? 1 : 0);
  const shown = expanded ? lines : excerpt(call, lines);
  const room = width - 2;
  const prominent = call.state === "failed" || call.byUser;
  const rows = shown.flatMap((line) => {
    const row = [span(line, prominent ? undefined : "muted")];
    if (expanded) return wrap(row, room, "cells");
    return prominent || call.state === "denied" ? wrap(clip(row, room * 3), room) : [clip(row, room)];
  });
  const hidden = lines.filter((line) => line.trim()).length - shown.filter((line) => line.trim()).length;
  if (shown.length > 0 && hidden > 0 && call.state !== "running") rows.push(moreRow(hidden));
  const bar = call.state === "failed" ? [span("│", "bad"), spaces(1)] : BAR;
  return hang(rows, bar, bar);
}

function excerpt({ state, byUser, name }: CallEntry, lines: readonly string[]): readonly string[] {
  if (state === "running") return lines.slice(-EXCERPT.running);
  if (name === "ask_user" && state === "ok") return lines.map(bareAnswer);
  if (byUser) return lines.slice(-EXCERPT.byUser);
  if (state === "failed")
    return name === "run_command" ? failingLines(lines, EXCERPT.failed) : lines.slice(0, EXCERPT.failed);
  if (state === "ended" && lines.slice(-12).some((line) => FAILURES.test(line)))
    return failingLines(lines, EXCERPT.failed);
  return state !== "ok" || name === "run_command" ? closingLines(lines, EXCERPT.closing) : [];
}

/** The lines that say why a command failed, or its last lines where none stands out. */
function failingLines(lines: readonly string[], max: number): string[] {
  const whole = lines.filter((line) => line.trim());
  if (whole.length <= max) return whole;
  const filled = whole.map((line) => line.trimEnd().replace(PATH_START, "…"));
  const failures = filled.filter((line) => FAILURE.test(line.slice(0, 300)) && !NOT_A_FAILURE.test(line));
  const unique = [...new Set(failures)];
  if (unique.length >= 3) return unique.slice(0, max);
  return [...new Set([...unique, ...filled.slice(unique.length - max)])];
}

/** A test runner's count of passes, or the last lines. */
function closingLines(lines: readonly string[], max: number): string[] {
  const filled = lines.filter((line) => line.trim());
  const verdict = filled.slice(-12).findLast((line) => PASSES.test(line));
  return verdict && filled.length > max ? [verdict] : filled.slice(-max);
}
