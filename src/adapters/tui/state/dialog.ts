import { printable } from "../../../domain/text/printable.js";
import type { ApprovalRequest } from "../../../ports/permission.js";
import type { Choice, Question } from "../../../ports/view.js";
import { type Draft, EMPTY_DRAFT, edit, insert } from "../input/editor.js";
import { fuzzyFilter } from "../input/fuzzy.js";

const LIST_STEPS: Readonly<Record<string, number>> = {
  up: -1,
  "ctrl+p": -1,
  "shift+tab": -1,
  wheelup: -1,
  pageup: -8,
  down: 1,
  "ctrl+n": 1,
  "ctrl+r": 1,
  tab: 1,
  wheeldown: 1,
  pagedown: 8,
};

/** A question on the screen, and the answer so far. */
export class Dialog {
  readonly question: Question;
  readonly settle: (answer: string | undefined) => void;
  /** The filter of a list, or the text being asked for. */
  field: Draft = EMPTY_DRAFT;
  /** The choices that pass the filter. */
  choices: readonly Choice[];
  /** Buttons start with none selected, so that nothing typed ahead can press one. */
  selected: number | undefined;
  /** How far the body is scrolled, and how far it can be. The layout sets the limit and the page. */
  scroll = { offset: 0, limit: 0, page: 1 };

  /** The button that is safe to press by accident. -1 is on the row of buttons, but on none of them. */
  readonly refusal: number = -1;

  constructor(question: Question, settle: (answer: string | undefined) => void) {
    this.question = question;
    this.settle = settle;
    this.choices = question.choices ?? [];
    this.selected = question.style === "pick" ? 0 : undefined;
  }

  /** Whether typing goes to the dialog's own field, in place of the editor. */
  get hasField(): boolean {
    return this.question.style !== "confirm";
  }

  /** What Enter would answer now. */
  get answer(): string | undefined {
    const { style } = this.question;
    if (style === "text" || style === "secret") return this.field.text.trim() || undefined;
    return this.selected === undefined ? undefined : this.choices[this.selected]?.value;
  }

  type(text: string): void {
    this.#change(insert(this.field, printable(text.replace(/[\r\n]+/g, " "))));
  }

  press(key: string): void {
    const step = LIST_STEPS[key];
    const edited = edit(this.field, key);
    if (step && this.selected !== undefined) {
      this.selected = Math.max(0, Math.min(this.choices.length - 1, this.selected + step));
    } else if (!edited.text.includes("\n")) this.#change(edited);
  }

  /** Moves among the buttons, round and round. From none, forward is the first and back is the last. */
  moveButton(step: number): void {
    const { length } = this.choices;
    const from = this.selected ?? -1;
    this.selected = ((step > 0 ? from : Math.max(0, from)) + step + length) % length;
  }

  #change(field: Draft): void {
    const refilter = this.question.style === "pick" && field.text !== this.field.text;
    this.field = field;
    if (!refilter) return;
    this.choices = fuzzyFilter(this.question.choices ?? [], field.text, ({ label, hint }) => `${label} ${hint ?? ""}`);
    this.selected = 0;
  }
}

/** What is remembered for a write is its path, and not the change that is shown. */
function verdicts({ action }: ApprovalRequest): Choice[] {
  return [
    { value: "once", label: "Allow once" },
    { value: "always", label: action === "write" ? "Always allow this file" : "Always allow exactly this" },
    { value: "deny", label: "Deny" },
  ];
}

export class ApprovalDialog extends Dialog {
  readonly id: string;
  readonly request: ApprovalRequest;
  readonly since: number;
  override readonly refusal = this.choices.length - 1;

  constructor(id: string, request: ApprovalRequest, since: number, settle: (verdict: string | undefined) => void) {
    super({ title: "Needs you", style: "confirm", choices: verdicts(request) }, settle);
    this.id = id;
    this.request = request;
    this.since = since;
  }

  /** Who is asking, unless it is the lead. */
  get teammate(): string | undefined {
    return this.request.asker === "lead" ? undefined : this.request.asker;
  }
}
