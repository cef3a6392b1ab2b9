import { type BoardTask, isActive, type TeamBoard } from "../state/team-board.js";
import { narrowedToFit } from "../text/columns.js";
import { clip, type Row, rowWidth } from "../text/row.js";
import { muted, spaces, span } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { windowStart } from "./list-rows.js";
import { MARKS, TASK_MARKS } from "./marks.js";

const [LEFT, RIGHT, UP, DOWN] = [1, 2, 4, 8];
/** Box-drawing characters, indexed by the sum of the directions in which a line leaves the cell. */
const JUNCTIONS = " ───│╯╰┴│╮╭┬│┤├┼";
const LINK_WIDTH = 6;
const MIN_STAGE_WIDTH = 18;

/**
 * Tasks in columns, each to the right of all that it depends on, or as a list where that doesn't fit. Lines can share
 * a junction, so a waiting task also names what it waits for.
 */
export function taskGraphRows(board: TeamBoard, asker: string | undefined, width: number, height: number): Row[] {
  const stages = stagesOf(board.tasks);
  const node = (task: BoardTask, room: number) => nodeRow(board, task, asker, room);
  const natural = stages.map((stage) => Math.max(...stage.map((task) => rowWidth(node(task, Infinity)))));
  const widths = narrowedToFit(natural, width, LINK_WIDTH, MIN_STAGE_WIDTH);
  const tallest = Math.max(...stages.map((stage) => stage.length));
  if (!widths || tallest > height) return listed(board.tasks, height).map((task) => node(task, width));
  return Array.from({ length: tallest }, (_, line) =>
    stages.flatMap((stage, at): Row => {
      const room = widths[at] ?? 0;
      const task = stage[line];
      const own = task ? node(task, room) : [];
      const next = stages[at + 1];
      return next ? [...own, ...link(junction(stage, next, line), room - rowWidth(own))] : own;
    }),
  );
}

function stagesOf(tasks: readonly BoardTask[]): BoardTask[][] {
  const stages: BoardTask[][] = [];
  const placed = new Set<number>();
  for (;;) {
    const ready = tasks.filter(({ number, after }) => !placed.has(number) && after.every((own) => placed.has(own)));
    if (ready.length === 0) return stages;
    const source = ({ after }: BoardTask) => stages.at(-1)?.findIndex(({ number }) => after.includes(number)) ?? 0;
    stages.push(ready.sort((a, b) => source(a) - source(b)));
    for (const { number } of ready) placed.add(number);
  }
}

/** The tasks that fit, starting near the first that is unfinished. */
function listed(tasks: readonly BoardTask[], height: number): readonly BoardTask[] {
  const current = tasks.findIndex(({ status }) => status !== "completed");
  const start = windowStart(tasks.length, current + (height >> 1) - 1, height);
  return tasks.slice(start, start + height);
}

function nodeRow(board: TeamBoard, task: BoardTask, asker: string | undefined, width: number): Row {
  const awaited = task.status === "waiting" ? board.awaited(task) : [];
  const active = isActive(task);
  const mark = active && task.teammate === asker ? MARKS.attention : TASK_MARKS[task.status];
  const remark = awaited.length > 0 ? ` after ${awaited.join(",")}` : active ? ` ${label(task.teammate ?? "")}` : "";
  const title = span(` ${task.number} ${task.title}`, task.status === "completed" ? "muted" : undefined);
  const tail = clip([span(remark, active ? "accent" : "muted")], width - Math.min(8, rowWidth([mark, title])));
  return [...clip([mark, title], width - rowWidth(tail)), ...tail];
}

function junction(stage: readonly BoardTask[], next: readonly BoardTask[], line: number): number {
  let directions = 0;
  next.forEach((task, to) => {
    stage.forEach(({ number }, from) => {
      if (!task.after.includes(number)) return;
      const [top, bottom] = [Math.min(from, to), Math.max(from, to)];
      if (line === from) directions |= LEFT;
      if (line === to) directions |= RIGHT;
      if (line > top && line <= bottom) directions |= UP;
      if (line >= top && line < bottom) directions |= DOWN;
    });
  });
  return directions;
}

function link(directions: number, slack: number): Row {
  const leaving = (directions & LEFT ? "─" : " ").repeat(slack + 1);
  return [spaces(1), muted(`${leaving}${JUNCTIONS.charAt(directions)}${directions & RIGHT ? "─▸" : "  "} `)];
}
