import { formatDuration } from "../../../domain/text/amounts.js";
import type { SessionStatus } from "../../../ports/view.js";
import type { Point } from "../input/key-parser.js";
import { type Line, shownText } from "../input/pastes.js";
import { ApprovalDialog } from "../state/dialog.js";
import { isActive } from "../state/task-status.js";
import type { ViewState } from "../state/view-state.js";
import { clip, joined, label, muted, type Row, rule, span, spread, strong } from "../text/row.js";
import { wrapText } from "../text/wrap.js";
import { dialogHints, dialogRows } from "./dialog-rows.js";
import { footerRow } from "./footer.js";
import { helpRows } from "./help-rows.js";
import { type Field, fieldRows } from "./input-rows.js";
import { listRows } from "./list-rows.js";
import type { Look } from "./look.js";
import { DOT, elapsed, keyHints, spinner } from "./marks.js";
import { planRows } from "./plan-rows.js";
import { teamRows } from "./team-rows.js";
import { TranscriptLayout } from "./transcript-rows.js";

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Frame {
  readonly rows: readonly Row[];
  /** Absent while a button has the focus. */
  readonly cursor?: Point;
}

const MOST_SUGGESTIONS = 8;
const MOST_QUEUED = 3;

/** Turns the state into a screenful of rows. The input is placed first, and the transcript gets what is left. */
export class FrameLayout {
  markdown: Look["markdown"] = (text, width) => wrapText(text.trim(), width);
  readonly #transcripts = new TranscriptLayout();
  readonly #home: string | undefined;

  constructor(home: string | undefined) {
    this.#home = home;
  }

  compose(state: ViewState, status: SessionStatus | undefined, size: Size, now: number): Frame {
    const { width, height } = size;
    const field = inputField(state, size);
    const below = height < 5 ? [] : [rule(width), this.#footer(state, status, width)];
    const input = [...(height < 2 ? [] : [statusRule(state, width, now)]), ...field.rows, ...below];
    const room = height - input.length;
    const panel = this.#panel(state, status, { width, height: room }, now).slice(0, Math.max(0, room));
    const above = [...this.#main(state, { width, height: room - panel.length }, now), ...panel];
    const cursor = { x: field.cursor.x, y: height - below.length - field.rows.length + field.cursor.y };
    const onButton = state.dialog?.hasField === false && state.dialog.selected !== undefined;
    return { rows: [...above, ...input], cursor: onButton ? undefined : cursor };
  }

  #main(state: ViewState, { width, height }: Size, now: number): Row[] {
    const { board, lead, expanded, dialog } = state;
    const transcript = (columns: number, rows: number) =>
      this.#transcripts.rows(state.watched, { width: columns, expanded, markdown: this.markdown }, rows, now);
    if (!board) return transcript(width, height);
    const request = dialog instanceof ApprovalDialog ? dialog.request : undefined;
    return teamRows({ board, lead, request, now }, { width, height, expanded, transcript });
  }

  /** What lies between the transcript and the input. */
  #panel(state: ViewState, status: SessionStatus | undefined, { width, height }: Size, now: number): Row[] {
    const { dialog, composer } = state;
    const most = Math.max(Math.min(height, 10), Math.floor(height * 0.75));
    const nameFolder = (folder: string) =>
      state.team && status && folder !== status.folder
        ? `a private copy of ${this.#shorten(status.folder)}`
        : this.#shorten(folder);
    if (dialog) return dialogRows(dialog, { width, height: most, nameFolder }, now);
    if (state.helpOpen) return helpRows(width);
    if (composer.menu) {
      const { items, selected } = composer.menu;
      return [rule(width), ...listRows(items, selected, width, Math.min(MOST_SUGGESTIONS, height - 1))];
    }
    return [
      ...(state.board ? [] : planRows(state.lead.tasks, state.tasksOpen, width, most)),
      ...queueRows(state, width),
    ];
  }

  #footer({ hint }: ViewState, status: SessionStatus | undefined, width: number): Row {
    if (hint) return clip([span(`  ${label(hint)}`, "warning")], width);
    return status ? footerRow(status, this.#shorten(status.folder), width) : [];
  }

  #shorten(path: string): string {
    return this.#home && `${path}/`.startsWith(`${this.#home}/`) ? `~${path.slice(this.#home.length)}` : path;
  }
}

function inputField(state: ViewState, { width, height }: Size): Field {
  const { dialog, composer } = state;
  return fieldRows(dialog?.hasField ? dialog.field : composer.draft, {
    width,
    height: Math.max(1, Math.floor(height / 3)),
    placeholder: placeholder(state),
    secret: dialog?.question.style === "secret",
  });
}

function placeholder({ dialog, busySince, board }: ViewState): string {
  if (dialog instanceof ApprovalDialog) return "Or type what to do instead; enter then denies";
  if (dialog)
    return { pick: "Type to search", secret: "Paste it here; it isn't shown", text: "", confirm: "" }[
      dialog.question.style
    ];
  if (busySince === undefined) return "Ask a question, or describe a change";
  if (board?.selected && !isActive(board.selected.task)) return `${label(board.selected.name)} isn't working now`;
  return `Type to steer ${label(board?.selected?.name ?? (board ? "the lead" : ""))}`;
}

/** The line above the input says what is happening, and which keys matter now. */
function statusRule(state: ViewState, width: number, now: number): Row {
  const { dialog, composer, busySince, board, lead, expanded } = state;
  if (dialog) return dialog.hasField ? rule(width, [], dialogHints(dialog)) : rule(width, dialogHints(dialog));
  if (composer.menu) return rule(width, [], keyHints(["↑↓", "move"], ["tab", "complete"], ["esc", "close"]));
  const folding = expanded && !board ? [["ctrl+o", "fold"] as const] : [];
  if (busySince === undefined) {
    return rule(width, composer.draft.text.startsWith("!") ? [strong("shell", "keyword")] : [], keyHints(...folding));
  }
  const teammate = board?.selected && label(board.selected.name);
  const doing = teammate ? strong(` to ${teammate}`, "accent") : span(` ${lead.phase}`);
  const title = [spinner(now), doing, muted(teammate ? "" : ` ${formatDuration(elapsed(busySince, now))}`)];
  return rule(width, title, keyHints(...folding, ["esc", teammate ? `stop ${teammate}` : board ? "stop all" : "stop"]));
}

function queueRows({ steering, held, board }: ViewState, width: number): Row[] {
  const row = (when: string) => (line: Line) => [muted(`  ${when}  `), span(label(shownText(line)))];
  const rows = [...steering.map(row("queued")), ...held.map(row("next"))];
  const teammate = board?.selected;
  // What a teammate was told can't be taken back, so only the lead's lines offer an edit.
  const edit = rows.length > 0 ? keyHints(["↑", "edit"]) : [];
  if (teammate?.steering && isActive(teammate.task))
    rows.push(...teammate.steering.map(row(`for ${label(teammate.name)}`)));
  const hidden = rows.length - MOST_QUEUED;
  const remark = joined([hidden > 0 ? [muted(`${hidden} more`)] : [], edit], DOT);
  return rows.slice(-MOST_QUEUED).map((own, index) => spread(own, index === 0 ? remark : [], width - 1));
}
