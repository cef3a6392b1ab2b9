import { choiceNamed } from "../repl/approval-choices.js";
import { questionBeforeQuitting } from "../repl/job-wording.js";
import { fullText, type Line, pasted, shownText } from "./input/pastes.js";
import { isCommand, type SessionLink } from "./session-link.js";
import { ApprovalDialog, type Dialog } from "./state/dialog.js";
import type { Hint, ViewState } from "./state/view-state.js";

/** The side effects that keys can cause outside the view's state. */
export interface KeyEffects {
  /** The rows that one page of scrolling covers. */
  pageHeight(): number;
  remember(line: Line): void;
  editExternally(): void;
  pasteImage(): void;
  redraw(): void;
  suspend(): void;
  /** Ends the process, for a session that doesn't stop when asked. */
  terminate(): void;
}

const QUIT_HINT: Hint = { text: "Press ctrl+c again to quit.", armsQuit: true };
const TEAM_ONLY_HINT: Hint = { text: "Only words for a teammate can be sent here. Press tab to pick one." };
const TYPED_AHEAD_HINT: Hint = { text: "That was typed before the question. Clear it with ctrl+u, then answer." };
const ARROW_STEPS: Readonly<Record<string, -1 | 1>> = { left: -1, up: -1, right: 1, down: 1 };

/** Routes each key to the first handler that takes it: scrolling, a dialog, the menu, the view, the editor. */
export class Keyboard {
  constructor(
    private readonly state: ViewState,
    private readonly link: SessionLink,
    private readonly effects: KeyEffects,
  ) {}

  type(text: string, how: "text" | "paste"): void {
    const state = this.state;
    const { dialog, composer } = state;
    state.hint = undefined;
    state.helpOpen = text === "?" && how === "text" && composer.draft.text === "" && !dialog && !state.helpOpen;
    if (dialog?.hasField) dialog.type(text);
    else if (!state.helpOpen) {
      if (dialog) dialog.selected = undefined;
      if (dialog?.isShown && composer.isEmpty) dialog.ownsDraft = true;
      composer.insert(how === "paste" ? pasted(text) : [text]);
    }
  }

  press(key: string): void {
    const { dialog, composer, hint, helpOpen } = this.state;
    this.state.hint = undefined;
    this.state.helpOpen = false;
    if ((helpOpen && key === "escape") || this.#scroll(key) || this.#pressAnywhere(key)) return;
    if (key === "ctrl+c") this.#cancel(hint?.armsQuit === true);
    else if (dialog) this.#pressInDialog(dialog, key);
    else if (!composer.pressInMenu(key) && !this.#pressInView(key)) composer.press(key);
  }

  #scroll(key: string): boolean {
    const { dialog, watched } = this.state;
    const page = this.effects.pageHeight();
    const rows = { pageup: -page, pagedown: page, wheelup: -3, wheeldown: 3, "shift+up": -1, "shift+down": 1 }[key];
    if (key === "ctrl+home") watched.viewport.toStart();
    else if (key === "ctrl+end") watched.viewport.follow();
    else if (!rows) return false;
    else if (dialog?.scrolls) dialog.scroll(rows);
    else if (dialog?.question.style === "pick") return false;
    else watched.viewport.scroll(rows);
    return true;
  }

  #pressAnywhere(key: string): boolean {
    const state = this.state;
    const position = /^alt\+([1-9])$/.exec(key)?.[1];
    if (key === "ctrl+o") state.expanded = !state.expanded;
    else if (key === "ctrl+t") {
      state.tasksOpen = !state.tasksOpen && (state.team !== undefined || state.lead.tasks.length > 0);
      if (!state.team && state.lead.tasks.length === 0) state.hint = { text: "There is no plan or team to show." };
    } else if (key === "ctrl+l") this.effects.redraw();
    else if (key === "ctrl+z") this.effects.suspend();
    else if (position && state.team && Number(position) <= state.team.teammates.length + 1) {
      state.team.select(Number(position) - 1);
      state.tasksOpen = true;
    } else return false;
    return true;
  }

  #pressInDialog(dialog: Dialog, key: string): void {
    const { composer } = this.state;
    const tab = { tab: 1, "shift+tab": -1 }[key];
    // At an approval only Tab reaches the buttons, since an arrow may have been meant for the history.
    const takesArrows = dialog.selected !== undefined || (dialog.question.takesText && composer.isEmpty);
    const step = tab ?? (takesArrows ? ARROW_STEPS[key] : undefined);
    if (key === "escape") {
      if (dialog instanceof ApprovalDialog) this.#stop(dialog.teammate);
      else dialog.close(undefined);
    } else if (key === "enter") this.#answer(dialog);
    else if (dialog.hasField) dialog.press(key);
    else if (dialog.choices.length === 0) composer.press(key);
    // A key that came before the question was drawn can't have been meant for a button.
    else if (step && !dialog.isShown) return;
    // Someone who is typing may have meant Tab for a completion, so it never reaches a button that agrees.
    else if (tab && !composer.isEmpty) dialog.selected = dialog.safeButton;
    else if (step) dialog.moveButton(step);
    else {
      dialog.selected = undefined;
      composer.press(key);
    }
  }

  #answer(dialog: Dialog): void {
    const { composer } = this.state;
    const { answer, choices } = dialog;
    const named = dialog.buttonNamed(composer.draft.text);
    if (answer !== undefined) dialog.close(answer);
    else if (dialog.hasField) return;
    else if (named) {
      composer.show([]);
      dialog.close(named.value);
    } else if (choiceNamed(composer.draft.text, choices)) this.state.hint = TYPED_AHEAD_HINT;
    else if (dialog.question.takesText && !composer.isEmpty) this.#answerInWords(dialog, this.#take());
    else if (choices.length === 0) return;
    else if (!/^\s*\d+\s*$/.test(composer.draft.text) && this.#isReply(dialog)) this.#reply(dialog, this.#take());
    else this.state.hint = { text: `Choose with tab, or type a number from 1 to ${choices.length}. Then press enter.` };
  }

  /** A command, or text that was begun before the question, goes where it was meant to, and leaves the question open. */
  #answerInWords(dialog: Dialog, line: Line): void {
    if (dialog.ownsDraft && !isCommand(line)) dialog.close(fullText(line));
    else this.link.send(line);
  }

  /** A lone word was meant for a button, and what is typed before the session begins was meant for the first prompt. */
  #isReply(dialog: Dialog): boolean {
    const { line, isEmpty } = this.state.composer;
    if (dialog instanceof ApprovalDialog) return !isEmpty;
    return this.link.controls !== undefined && (isCommand(line) || /\S\s+\S/.test(fullText(line)));
  }

  /** Text in place of a button declines. A command is not a reason for the model, so an approval stays open. */
  #reply(dialog: Dialog, line: Line): void {
    if (!(dialog instanceof ApprovalDialog)) {
      dialog.close(undefined);
      this.link.send(line);
    } else if (isCommand(line) && !this.state.isTeamOnly) {
      if (this.link.runAtOnce(line)) return;
      this.link.send(line);
      this.state.hint = { text: "That command waits until the run ends." };
    } else this.link.decide(dialog.id, { allow: false, reason: fullText(line) });
  }

  #pressInView(key: string): boolean {
    const { composer, board, watched } = this.state;
    const blank = composer.draft.text === "";
    if (key === "enter") this.#submit();
    else if (key === "escape") this.#stop(board?.selected?.name);
    else if (key === "tab") board?.selectNext();
    else if (key === "shift+tab") this.link.controls?.cycleMode();
    else if (key === "ctrl+r") void this.#searchHistory();
    else if (key === "ctrl+v") this.effects.pasteImage();
    else if (key === "ctrl+g") this.effects.editExternally();
    else if (key === "ctrl+d" && blank && this.link.idle) void this.#quit();
    else if (key === "ctrl+b" && blank) this.link.controls?.jobs.sendToBackground();
    else if (key === "end" && blank) watched.viewport.follow();
    else return key === "up" && blank && this.link.recall();
    return true;
  }

  #submit(): void {
    const { composer, board } = this.state;
    const teammate = board?.selected;
    if (composer.draft.text.endsWith("\\") && composer.draft.cursor === composer.draft.text.length) {
      for (const key of ["backspace", "ctrl+j"]) composer.press(key);
    } else if (composer.isEmpty) this.state.watched.viewport.follow();
    else if (this.state.isTeamOnly && (!teammate || isCommand(composer.line))) this.state.hint = TEAM_ONLY_HINT;
    else if (!teammate || this.link.idle || isCommand(composer.line)) this.link.send(this.#take());
    else if (this.link.controls?.steer(fullText(composer.line), teammate.name)) {
      teammate.steering = [...(teammate.steering ?? []), this.#take()];
    } else this.state.hint = { text: `${teammate.name} isn't working now. Press tab for another agent.` };
  }

  #take(): Line {
    const line = this.state.composer.take();
    this.effects.remember(line);
    return line;
  }

  #stop(teammate: string | undefined): void {
    if (this.link.idle) this.state.watched.viewport.follow();
    else if (teammate) this.link.controls?.abort(teammate);
    else this.link.stop();
  }

  /** Ctrl+C closes a dialog, clears the draft or stops the run. Pressed again with none of those, it quits. */
  #cancel(warned: boolean): void {
    const { dialog, composer } = this.state;
    if (dialog && !(dialog instanceof ApprovalDialog)) dialog.close(undefined);
    else if (composer.draft.text !== "") composer.discard();
    else if (!warned) {
      if (!this.link.idle) this.link.stop();
      if (composer.isEmpty) this.state.hint = QUIT_HINT;
    } else if (this.link.ended) this.effects.terminate();
    else void this.#quit();
  }

  async #quit(): Promise<void> {
    const question = questionBeforeQuitting(this.link.controls?.jobs);
    if (question && (await this.link.ask(question)) !== "yes") return;
    this.link.end();
    this.state.hint = QUIT_HINT;
  }

  async #searchHistory(): Promise<void> {
    const { composer } = this.state;
    const { lines } = composer.history;
    const choices = lines.map((line, index) => ({ value: String(index), label: shownText(line) }));
    const chosen = lines[Number(await this.link.ask({ title: "History", style: "pick", choices }))];
    if (!chosen) return;
    if (!composer.isEmpty) composer.discard();
    composer.show(chosen);
  }
}
