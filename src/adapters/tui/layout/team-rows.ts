import { formatCost, formatDuration } from "../../../domain/text/amounts.js";
import type { Happening } from "../state/team-board.js";
import { clip, fill, fit, hang, indent, joined, type Row, rowWidth, rule } from "../text/row.js";
import { muted, span, strong } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { wrap } from "../text/wrap.js";
import { agentTableRows, type TeamScene } from "./agent-table.js";
import { callTitle } from "./call-rows.js";
import { DOT, elapsed, keyHints } from "./marks.js";
import { taskGraphRows } from "./task-graph.js";

interface TeamRoom {
  readonly width: number;
  readonly height: number;
  /** Gives the watched agent's transcript the whole screen. */
  readonly expanded: boolean;
  transcript(width: number, height: number): Row[];
}

const WIDEST_TABLE = 140;
const NARROWEST_WITH_NEWS = 96;

/** The task graph, the agents, and under them the watched agent's transcript beside the team's news. */
export function teamRows(scene: TeamScene, room: TeamRoom): Row[] {
  const { board, request } = scene;
  const { width, height, expanded } = room;
  const overview = [titleRow(scene, width)];
  if (!expanded) {
    const agents = agentTableRows(scene, Math.min(width, WIDEST_TABLE), Math.max(3, height >> 1));
    const graphHeight = Math.min(Math.floor(height * 0.3), height - agents.length - 3);
    if (graphHeight > 0) overview.push(...indent(taskGraphRows(board, request?.asker, width - 3, graphHeight)), []);
    overview.push(...agents, ...(height > 24 ? [[]] : []));
  }
  const left = height - overview.length - 1;
  return fill(left < 2 ? overview : [...overview, ...detailRows(scene, room, left)], height);
}

function titleRow({ board, now }: TeamScene, width: number): Row {
  const done = board.tasks.filter(({ status }) => status === "completed").length;
  const totals = [
    [span(`${done}/${board.tasks.length} done`)],
    [muted(formatDuration(elapsed(board.startedAt ?? now, board.ended?.at ?? now)))],
    board.cost > 0 ? [span(formatCost(board.cost))] : [],
  ];
  const remark = joined(totals, DOT);
  return rule(width, clip([strong("Team  ", "accent"), strong(board.goal)], width - rowWidth(remark) - 8), remark);
}

/** The lead only waits while its team works, so its place is taken by what everyone is doing. */
function detailRows(scene: TeamScene, { width, expanded, transcript }: TeamRoom, height: number): Row[] {
  const { selected, happenings } = scene.board;
  // While an approval is open, Tab goes to its buttons.
  const next = scene.request ? [] : [["tab", "next agent"] as const];
  const hints = keyHints(...next, ["ctrl+o", expanded ? "board" : "open"], ["ctrl+t", "close"]);
  if (!selected && !expanded) {
    return [
      rule(width, [strong("Activity")], hints),
      ...indent(timeline(happenings, width - 3, height - 1, scene.now)),
    ];
  }
  const title = [strong(label(selected?.name ?? "lead"))];
  const news = happenings.filter((happening) => "news" in happening);
  if (expanded || width < NARROWEST_WITH_NEWS || news.length === 0) {
    return [rule(width, title, hints), ...transcript(width, height)];
  }
  const newsWidth = Math.floor(width * 0.36);
  const ownWidth = width - newsWidth - 1;
  const beside = indent(timeline(news, newsWidth - 2, height - 1, scene.now), 1);
  return [
    [...rule(ownWidth, title, hints), span("┬", "line"), ...rule(newsWidth, [strong("News")])],
    ...transcript(ownWidth, height).map((row, line) => [
      ...fit(row, ownWidth),
      span("│", "line"),
      ...(beside[line] ?? []),
    ]),
  ];
}

function timeline(happenings: readonly Happening[], width: number, height: number, now: number): Row[] {
  const latest = happenings.slice(-height);
  const column = Math.min(12, Math.max(0, ...latest.map(({ who }) => who.length)));
  const room = width - column - 2;
  return latest
    .flatMap((happening) => {
      const rows =
        "call" in happening ? [callTitle(happening.call, room, now)] : wrap(clip(happening.news, room * 3), room);
      return hang(rows, [...fit([span(label(happening.who), "accent")], column), span("  ")]);
    })
    .slice(-height);
}
