import type { SessionStatus } from "../../../ports/view.js";
import type { Point, Size } from "../geometry.js";
import { ApprovalDialog } from "../state/dialog.js";
import type { ViewState } from "../state/view-state.js";
import { clip, type Row, rule } from "../text/row.js";
import { span } from "../text/span.js";
import { label } from "../text/untrusted-text.js";
import { wrapText } from "../text/wrap.js";
import { dialogRows } from "./dialog-rows.js";
import { footerRow } from "./footer.js";
import { helpRows } from "./help-rows.js";
import { listRows } from "./list-rows.js";
import type { Look } from "./look.js";
import { planRows } from "./plan-rows.js";
import { inputField, statusRule } from "./prompt-area.js";
import { queueRows } from "./queue-rows.js";
import { teamRows } from "./team-rows.js";
import { TranscriptLayout } from "./transcript-rows.js";

export interface Frame {
  readonly rows: readonly Row[];
  /** Absent while a button has the focus. */
  readonly cursor?: Point;
}

const MOST_SUGGESTIONS = 8;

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
