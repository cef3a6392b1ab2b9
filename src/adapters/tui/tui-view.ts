import type { ReadStream, WriteStream } from "node:tty";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { messageOf } from "../../domain/result.js";
import type { RunEvent, Snapshot } from "../../ports/events.js";
import type { ImageBlock } from "../../ports/message.js";
import type { EndOfInput, InteractiveView, Question, SessionControls } from "../../ports/view.js";
import { approvalVerb } from "../repl/approval-choices.js";
import { FrameClock } from "./frame-clock.js";
import { Composer } from "./input/composer.js";
import type { Input } from "./input/key-parser.js";
import { fullText } from "./input/pastes.js";
import { Keyboard } from "./keyboard.js";
import { type Frame, FrameLayout } from "./layout/frame.js";
import { SPIN_MS } from "./layout/marks.js";
import { selectedText, withSelection } from "./layout/selection.js";
import { topicOf, windowTitle } from "./layout/window-title.js";
import { SessionLink } from "./session-link.js";
import { ApprovalDialog } from "./state/dialog.js";
import { ViewState } from "./state/view-state.js";
import { Canvas } from "./terminal/canvas.js";
import { HistoryFile } from "./terminal/history-file.js";
import { Terminal } from "./terminal/terminal.js";
import { span } from "./text/span.js";
import { label } from "./text/untrusted-text.js";

export interface TuiOptions {
  readonly stdin: ReadStream;
  readonly stdout: WriteStream;
  readonly env: NodeJS.ProcessEnv;
  readonly project: string;
  /** Where prompts are stored, for Up and Ctrl+R. */
  readonly historyPath: string;
  /** Applied to prompts before they are stored. */
  readonly mask: SecretMask;
  readonly version: string;
  /** The terminal on those streams, if the loading screen has already taken it. */
  readonly terminal?: Terminal | undefined;
}

/** Work that takes this long sends a notification when it ends, since the user has probably looked away. */
const LONG_WORK_MS = 10_000;

/** Takes over the terminal at once. `restore` releases it permanently, and is synchronous and idempotent. */
export function createTuiView(options: TuiOptions): Required<Omit<InteractiveView, "interrupt">> & { restore(): void } {
  return new TuiView(options);
}

/** Connects the pure state and layout to the terminal, the clock and the session. */
class TuiView implements InteractiveView {
  readonly #state: ViewState;
  readonly #link: SessionLink;
  readonly #keyboard: Keyboard;
  readonly #layout: FrameLayout;
  readonly #terminal: Terminal;
  readonly #history: HistoryFile;
  readonly #mask: SecretMask;
  readonly #clock = new FrameClock(() => this.#draw());
  #frame: Frame = { rows: [] };
  #markdown: Promise<void> | undefined;
  #hasFailed = false;
  #restored = false;

  constructor({ stdin, stdout, env, project, historyPath, mask, version, terminal }: TuiOptions) {
    const composer = new Composer({
      commands: () => this.#link.controls?.commands() ?? [],
      requestFiles: () => void this.#listFiles(),
    });
    this.#state = new ViewState(composer, version);
    this.#link = new SessionLink(this.#state);
    this.#layout = new FrameLayout(env.HOME);
    this.#mask = mask;
    this.#history = new HistoryFile(historyPath, mask);
    this.#keyboard = new Keyboard(this.#state, this.#link, {
      pageHeight: () => Math.max(1, this.#terminal.size.height - 8),
      remember: (line) => this.#history.append(line),
      editExternally: () => void this.#editExternally(env),
      pasteImage: () => void this.#pasteImage(env, project),
      redraw: () => this.#terminal.invalidate(),
      suspend: () => this.#terminal.suspend(),
      terminate: () => process.kill(process.pid, "SIGTERM"),
    });
    this.#terminal = terminal ?? new Terminal(stdin, stdout, env);
    this.#terminal.listen({
      input: (input) => this.#handleInput(input),
      needsRedraw: () => this.#clock.now(),
      ended: () => this.#hangUp(),
      openCanvas: (size) => new Canvas(size),
    });
    this.#enter();
    void this.#history.load().then((lines) => composer.history.load(lines));
  }

  attach(controls: SessionControls): void {
    this.#link.controls = controls;
    this.#state.isTeamOnly = controls.isTeamOnly ?? false;
    this.#terminal.askBackground();
    this.#clock.now();
  }

  render(event: RunEvent): void {
    if (this.#restored) return;
    this.#link.handleEvent(event);
    if (event.kind === "approval_requested")
      this.#notify(`Asks to ${approvalVerb(event.request)} ${event.request.subject}`);
    if ("snapshot" in event) this.#hasFailed = event.kind === "faulted";
    if (event.kind === "settled" || event.kind === "faulted") void this.#summarise(event.snapshot);
    if (event.kind === "tool_finished" && event.name === "run_command") void this.#readBranch();
    if (needsMarkdown(event)) this.#markdown ??= this.#loadMarkdown();
    this.#clock.soon();
  }

  prompt(): Promise<string | EndOfInput> {
    if (this.#state.pending.length === 0 && this.#hasWorkedLong) {
      this.#notify(`${this.#hasFailed ? "Stopped" : "Done"}: ${topicOf(this.#link.controls?.status())}`);
    }
    this.#clock.now();
    // After the frame, so that the first prompt doesn't wait for git's code to load.
    setImmediate(() => void this.#readBranch());
    return this.#link.prompt();
  }

  takeAttachments(): readonly ImageBlock[] {
    return this.#state.attachments.splice(0);
  }

  ask(question: Question, withdrawn?: AbortSignal): Promise<string | undefined> {
    this.#terminal.askBackground();
    if (question.takesText || this.#hasWorkedLong) this.#notify(question.title);
    this.#clock.now();
    return this.#link.ask(question, withdrawn);
  }

  copy(text: string): void {
    this.#terminal.copy(text);
  }

  async close(): Promise<void> {
    this.restore();
    this.#link.end();
    await this.#history.written();
  }

  readonly restore = (): void => {
    this.#restored = true;
    this.#clock.cancel();
    this.#terminal.leave();
  };

  #enter(): void {
    if (this.#restored) return;
    this.#terminal.enter();
    this.#clock.now();
  }

  #handleInput(input: Input): void {
    if (input.kind === "mouse") this.#select(input);
    else if (input.kind !== "background") {
      this.#state.selection = undefined;
      if (input.kind === "key") this.#keyboard.press(input.name);
      else this.#keyboard.type(input.text, input.kind);
    }
    this.#clock.now();
  }

  #select({ action, at }: Input & { kind: "mouse" }): void {
    const state = this.#state;
    state.selection = { from: (action !== "press" && state.selection?.from) || at, to: at };
    if (action !== "release") return;
    const text = selectedText(this.#frame.rows, state.selection);
    state.selection = undefined;
    if (!text) return;
    this.#terminal.copy(text);
    state.hint = { text: "Copied. If your terminal refused, drag with shift held." };
  }

  #draw(): void {
    if (!this.#terminal.entered) return;
    const { selection, dialog, busySince } = this.#state;
    try {
      const status = this.#link.controls?.status();
      this.#frame = this.#layout.compose(this.#state, status, this.#terminal.size, Date.now());
      this.#terminal.setTitle(windowTitle(this.#state, status));
    } catch (thrown) {
      // A fault in drawing must not end a run that is doing the user's work.
      this.#frame = { rows: [[span(`Could not draw the screen: ${label(messageOf(thrown))}`, "bad")]] };
    }
    this.#terminal.draw(selection ? { rows: withSelection(this.#frame.rows, selection) } : this.#frame);
    if (dialog) dialog.isShown = true;
    if (dialog instanceof ApprovalDialog) this.#clock.after(1000);
    else if (!dialog && busySince !== undefined) this.#clock.after(SPIN_MS);
  }

  get #hasWorkedLong(): boolean {
    return Date.now() - (this.#state.busySince ?? Infinity) >= LONG_WORK_MS;
  }

  #notify(text: string): void {
    this.#terminal.notify(this.#mask.apply(text));
  }

  #hangUp(): void {
    if (!this.#link.idle && !this.#restored) this.#link.controls?.abort();
    this.#link.end();
  }

  async #editExternally(env: NodeJS.ProcessEnv): Promise<void> {
    const { composer } = this.#state;
    this.#terminal.leave();
    const { editExternally } = await import("./terminal/external-editor.js");
    const edited = await editExternally(fullText(composer.line), env);
    if (edited.ok) composer.show([edited.value]);
    else this.#state.hint = { text: edited.error };
    this.#enter();
  }

  async #pasteImage(env: NodeJS.ProcessEnv, project: string): Promise<void> {
    const { composer, images } = this.#state;
    const { clipboardImage } = await import("./terminal/clipboard-image.js");
    const image = await clipboardImage(env, project);
    if (image.ok) composer.insert([`${images.add(image.value)} `]);
    else this.#state.hint = { text: image.error };
    this.#clock.now();
  }

  async #summarise({ runId }: Snapshot): Promise<void> {
    const show = this.#state.endTurn();
    show((await this.#link.controls?.diffOf?.(runId).catch(() => "")) ?? "");
    if (!this.#restored) this.#clock.soon();
  }

  async #readBranch(): Promise<void> {
    const branch = await this.#link.controls?.branch?.().catch(() => undefined);
    if (branch === this.#state.branch || this.#restored) return;
    this.#state.branch = branch;
    this.#clock.soon();
  }

  async #listFiles(): Promise<void> {
    const files = await this.#link.controls?.files().catch(() => []);
    this.#state.composer.offerFiles(files ?? []);
    this.#clock.now();
  }

  async #loadMarkdown(): Promise<void> {
    this.#layout.markdown = (await import("./text/markdown.js")).markdownRows;
    this.#clock.now();
  }
}

function needsMarkdown(event: RunEvent): boolean {
  if (event.kind === "conversation") return event.snapshot.messages.length > 0;
  return event.kind === "snapshot" || event.kind === "text_delta" || event.kind === "team";
}
