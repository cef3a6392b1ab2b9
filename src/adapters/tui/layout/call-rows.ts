import { count, formatDuration } from "../../../domain/text/amounts.js";
import { diffsOf } from "../../../domain/tools/describe-call.js";
import type { FileDiff } from "../../../ports/tool.js";
import { changedLines } from "../state/changes.js";
import type { CallEntry } from "../state/entry.js";
import { clip, hang, indent, joined, type Row, spread } from "../text/row.js";
import { muted, spaces, span, strong } from "../text/span.js";
import { label, linesOf } from "../text/untrusted-text.js";
import { wrap, wrapText } from "../text/wrap.js";
import { diffRows } from "./diff-rows.js";
import { closingLines, failingLines } from "./excerpt.js";
import type { Look } from "./look.js";
import { DOT, elapsed, lineCounts, MARKS, spinner, WIDEST_SPREAD } from "./marks.js";

const EXCERPT = { running: 5, failed: 8, closing: 3, byUser: 40, diff: 24, leastOfFile: 6 };
const EXIT_LINE = /(?:^|\n)\[(?:exit code (\d+)|stopped)\]\s*$/;
const BAR = [span("│ ", "line")];

export function callRows(call: CallEntry, look: Look, now: number): Row[] {
  if (isShownElsewhere(call) && !look.expanded) return [];
  const inner = { ...look, width: look.width - 2 };
  const whole = look.expanded && (call.subject.includes("\n") || call.subject.length > look.width - 32);
  const body = [...(whole ? wrapText(call.subject, inner.width) : []), ...bodyRows(call, inner)];
  return [callTitle(call, look.width, now), ...indent(body)];
}

export function callTitle(call: CallEntry, width: number, now: number): Row {
  const mark = call.state === "running" ? spinner(now) : MARKS[call.state];
  const title = [mark, strong(` ${call.verb.padEnd(6)} `), span(label(call.subject))];
  return spread(title, outcome(call, now), Math.min(width, WIDEST_SPREAD));
}

export function moreRow(lines: number): Row {
  return [muted(`… ${count(lines, "more line")} (ctrl+o)`)];
}

/** The plan and the team have their own views, unless the call was refused before there was anything to show. */
function isShownElsewhere({ name, state, text }: CallEntry): boolean {
  if (name === "spawn_agent_team") return text === "" || text.startsWith("{");
  return name === "update_task_list" && state !== "failed";
}

function outcome({ state, detail, text, name, startedAt }: CallEntry, now: number): Row {
  if (state === "running") return now - startedAt < 1000 ? [] : [muted(formatDuration(elapsed(startedAt, now)))];
  if (state !== "ok" && state !== "failed") return [span(state, "warning")];
  if (detail?.kind === "diff") return fileSummary(detail);
  if (detail?.kind === "diffs") return lineCounts(changedLines(detail.files.flatMap(({ hunks }) => hunks)));
  const command = detail?.kind === "command" ? detail : undefined;
  const took = command ? [muted(formatDuration(Math.max(100, command.durationMs)))] : [];
  const exitCode = command?.exitCode ?? EXIT_LINE.exec(text)?.[1];
  if (state === "failed") return joined([[span(exitCode ? `exit ${exitCode}` : "failed", "bad")], took], DOT);
  return name === "run_command" || !text.includes("\n")
    ? took
    : [muted(count(text.trimEnd().split("\n").length, "line"))];
}

function fileSummary({ created, deleted, hunks }: FileDiff): Row {
  return [muted(deleted ? "deleted " : created ? "new " : ""), ...lineCounts(changedLines(hunks))];
}

/** Several files share the room of one, each under its name. */
function fileRows(files: readonly FileDiff[], { width, expanded }: Look): Row[] {
  const most = expanded ? Infinity : Math.max(Math.floor(EXCERPT.diff / files.length), EXCERPT.leastOfFile);
  return files.flatMap((file) => {
    const hidden = file.hunks.reduce((sum, { lines }) => sum + lines.length, -most);
    const heading = spread([span(label(file.path))], fileSummary(file), Math.min(width, WIDEST_SPREAD));
    return [
      ...(files.length > 1 ? [heading] : []),
      ...diffRows(file.hunks, width, most),
      ...(hidden > 0 ? [moreRow(hidden)] : []),
    ];
  });
}

function bodyRows(call: CallEntry, look: Look): Row[] {
  const files = diffsOf(call.detail);
  if (files.length > 0) return fileRows(files, look);
  const { width, expanded } = look;
  const output = call.text.replace(EXIT_LINE, "").trimEnd();
  const lines = output ? linesOf(output) : [];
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
  if (byUser) return lines.slice(-EXCERPT.byUser);
  if (state === "failed")
    return name === "run_command" ? failingLines(lines, EXCERPT.failed) : lines.slice(0, EXCERPT.failed);
  return state !== "ok" || name === "run_command" ? closingLines(lines, EXCERPT.closing) : [];
}
