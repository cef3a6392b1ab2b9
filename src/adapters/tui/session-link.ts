import type { RunEvent } from "../../ports/events.js";
import type { ApprovalDecision } from "../../ports/permission.js";
import type { EndOfInput, Question, SessionControls } from "../../ports/view.js";
import { fullText, type Line } from "./input/pastes.js";
import { ApprovalDialog, Dialog } from "./state/dialog.js";
import type { ViewState } from "./state/view-state.js";

const END: EndOfInput = { kind: "end of interactive input" };

/** The view's side of the session: where a line goes, and who is waiting for an answer. */
export class SessionLink {
  controls: SessionControls | undefined;
  readonly #state: ViewState;
  readonly #now: () => number;
  #waiter: ((line: string | EndOfInput) => void) | undefined;
  #ended = false;

  constructor(state: ViewState, now: () => number) {
    this.#state = state;
    this.#now = now;
  }

  get idle(): boolean {
    return this.#waiter !== undefined;
  }

  get ended(): boolean {
    return this.#ended;
  }

  prompt(): Promise<string | EndOfInput> {
    const state = this.#state;
    // Steering that came too late for the run starts the next one.
    state.held.unshift(...this.#unsteer());
    state.rest();
    return new Promise((resolve) => {
      this.#waiter = resolve;
      this.#deliver();
    });
  }

  ask(question: Question): Promise<string | undefined> {
    if (this.#ended) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const dialog = new Dialog(question, (answer) => {
        this.#dismiss((open) => open === dialog);
        resolve(answer);
      });
      this.#state.dialogs = [...this.#state.dialogs, dialog];
    });
  }

  hear(event: RunEvent): void {
    const state = this.#state;
    state.apply(event, this.#now());
    if (event.kind === "approval_settled") this.#dismissApproval(event.id);
    if (event.kind !== "approval_requested") return;
    const dialog = new ApprovalDialog(event.id, event.request, this.#now(), (verdict) => {
      const allow = verdict === "once" || verdict === "always";
      this.decide(event.id, allow ? { allow, ...(verdict === "always" && { always: true }) } : { allow });
    });
    state.dialogs = [...state.dialogs, dialog];
  }

  decide(id: string, decision: ApprovalDecision): void {
    this.#dismissApproval(id);
    this.controls?.approve(id, decision);
  }

  /** Steers the run if it can, and otherwise makes this the next prompt. Text never overtakes a `/plan` or the like. */
  send(line: Line): void {
    const waits = isCommand(line) || this.#state.held.some(bearsOnWhatFollows);
    const steers = !this.idle && !waits && this.controls?.steer(fullText(line));
    (steers ? this.#state.steering : this.#state.held).push(line);
    this.#deliver();
  }

  /** Puts every line that is still waiting back in the editor. False if there is none. */
  recall(): boolean {
    const lines = [...this.#unsteer(), ...this.#state.held.splice(0)];
    if (lines.length > 0) this.#state.composer.giveBack(lines);
    return lines.length > 0;
  }

  stop(): void {
    this.recall();
    this.controls?.abort();
  }

  /** No more input will come. */
  end(): void {
    this.#ended = true;
    for (const dialog of this.#state.dialogs) dialog.settle(undefined);
    this.#deliver();
  }

  #deliver(): void {
    const waiter = this.#waiter;
    const next = this.#ended ? END : waiter && this.#state.held.shift();
    if (!waiter || !next) return;
    this.#waiter = undefined;
    if (!("kind" in next)) this.#state.begin(next, this.#now());
    waiter("kind" in next ? next : fullText(next));
  }

  #unsteer(): Line[] {
    const queued = this.#state.steering.splice(0);
    return (this.controls?.unsteer() ?? []).map((text) => queued.find((line) => fullText(line) === text) ?? [text]);
  }

  #dismissApproval(id: string): void {
    this.#dismiss((dialog) => dialog instanceof ApprovalDialog && dialog.id === id);
  }

  #dismiss(matches: (dialog: Dialog) => boolean): void {
    this.#state.dialogs = this.#state.dialogs.filter((dialog) => !matches(dialog));
  }
}

/** A line that the session itself acts on, and the model doesn't read. */
export function isCommand(line: Line): boolean {
  return /^\s*(!|\/[^\s/]+(\s|$))/.test(fullText(line));
}

function bearsOnWhatFollows(line: Line): boolean {
  return isCommand(line) && !/^\s*\/(help|status|cost|tasks|diff|mcp)\s*$/.test(fullText(line));
}
