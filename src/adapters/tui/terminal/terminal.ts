import type { ReadStream, WriteStream } from "node:tty";
import type { Point, Size } from "../geometry.js";
import { type Input, KeyParser } from "../input/key-parser.js";
import type { Frame } from "../layout/frame.js";
import { label } from "../text/untrusted-text.js";
import type { Canvas } from "./canvas.js";
import { notification } from "./notification.js";
import { type Theme, themeFrom } from "./palette.js";

export interface TerminalListener {
  input(input: Input): void;
  /** Called after a resize, and after the process was suspended. */
  needsRedraw(): void;
  /** Called when the terminal hangs up. */
  ended(): void;
  /** Called for the first frame, and whenever what is on the screen is no longer known. */
  openCanvas(size: Size): Canvas;
}

/** The alternate screen, bracketed paste, mouse reports and no wrapping at the edge. */
const ENTER = "\x1b[?1049h\x1b[?2004h\x1b[?1002h\x1b[?1006h\x1b[?7l";
const LEAVE = "\x1b[?2026l\x1b[m\x1b[?7h\x1b[?1006l\x1b[?1002l\x1b[?2004l\x1b[?25h\x1b[?1049l";
/** Kitty's keyboard protocol and xterm's modifyOtherKeys. Without one of them, Shift+Enter is the same as Enter. */
const KEYS_ON = "\x1b[>5u\x1b[>4;2m";
const KEYS_OFF = "\x1b[>4m\x1b[<u";
const SAVE_TITLE = "\x1b[22;2t";
/** A terminal that keeps no stack of titles is left with an empty one, which most replace with their default. */
const RESTORE_TITLE = "\x1b]2;\x07\x1b[23;2t";
const ASK_BACKGROUND = "\x1b]11;?\x07";

/** It may be entered before the view has loaded, and then keeps the input until the view listens. */
export class Terminal {
  readonly #parser = new KeyParser();
  #kept: Input[] = [];
  #preview: ((inputs: readonly Input[]) => void) | undefined;
  #listener: TerminalListener | undefined;
  #hasEnded = false;
  #theme: Theme;
  #canvas: Canvas | undefined;
  #flushTimer: NodeJS.Timeout | undefined;
  #title: string | undefined;
  #entered = false;
  #askedBackground = false;

  constructor(
    private readonly stdin: ReadStream,
    private readonly stdout: WriteStream,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.#theme = themeFrom(env);
    // These listeners are never removed, because restoring a terminal that hung up also emits errors.
    stdin.on("error", this.#ended).on("end", this.#ended);
    stdout.on("error", this.#ended);
  }

  /** Until there is a listener, `preview` sees the input that is kept for it. */
  previewWith(preview: (inputs: readonly Input[]) => void): void {
    this.#preview = preview;
  }

  /** The input that was kept comes first, in a later turn of the event loop, as if it had just been read. */
  listen(listener: TerminalListener): void {
    this.#listener = listener;
    if (this.#hasEnded) listener.ended();
    else if (this.#kept.length > 0) setImmediate(() => this.#deliver([]));
  }

  get entered(): boolean {
    return this.#entered;
  }

  get size(): Size {
    return { width: this.stdout.columns || 80, height: this.stdout.rows || 24 };
  }

  enter(): void {
    if (this.#entered) return;
    this.#entered = true;
    this.stdin.setRawMode(true);
    this.stdin.setEncoding("utf8").on("data", this.#read).resume();
    this.stdout.on("resize", this.#resized).write(ENTER + KEYS_ON + SAVE_TITLE);
    process.on("SIGTSTP", this.suspend);
  }

  /** Synchronous and idempotent. */
  leave(): void {
    if (!this.#entered) return;
    this.#entered = false;
    process.off("SIGTSTP", this.suspend);
    clearTimeout(this.#flushTimer);
    this.invalidate();
    this.#title = undefined;
    this.stdout.off("resize", this.#resized).write(RESTORE_TITLE + KEYS_OFF + LEAVE);
    this.stdin.off("data", this.#read).pause();
    this.stdin.setRawMode(false);
  }

  /** The signal stops the whole job, as the terminal's own Ctrl+Z does, and the call returns when it is resumed. */
  readonly suspend = (): void => {
    this.leave();
    process.kill(0, "SIGTSTP");
    this.enter();
    this.#listener?.needsRedraw();
  };

  /** Call it only while `entered`. */
  draw(frame: Frame): void {
    if (!this.#listener) return;
    this.#canvas ??= this.#listener.openCanvas(this.size);
    // Synchronised output: a terminal that supports it shows the frame all at once.
    this.stdout.write(`\x1b[?2026h${this.#canvas.draw(frame, this.#theme)}\x1b[?2026l`);
  }

  /** Draws lines from the row `top` down, with no canvas and no colour. Call it only while `entered`. */
  drawPlain(lines: readonly string[], top: number, cursor: Point): void {
    const moveTo = (x: number, y: number) => `\x1b[${y + 1};${x + 1}H`;
    const drawn = lines.map((line, index) => `${moveTo(0, top + index)}\x1b[K${line}`);
    this.stdout.write(drawn.join("") + moveTo(cursor.x, cursor.y));
  }

  invalidate(): void {
    this.#canvas = undefined;
  }

  /** Not part of `enter`: after a launch that fails at once, the answer would be typed into the user's shell. */
  askBackground(): void {
    if (this.#askedBackground || !this.#entered || this.#theme === "none") return;
    this.#askedBackground = true;
    this.stdout.write(ASK_BACKGROUND);
  }

  /** Call it only while `entered`. */
  setTitle(title: string): void {
    if (title !== this.#title) this.stdout.write(`\x1b]2;${label(title)}\x07`);
    this.#title = title;
  }

  /** Sends a desktop notification, and rings the bell for a terminal that has none. */
  notify(text: string): void {
    if (!this.#entered) return;
    this.stdout.write(notification(label(text), this.env));
    this.stdout.write("\x07");
  }

  copy(text: string): void {
    this.stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  }

  readonly #read = (chunk: string): void => {
    clearTimeout(this.#flushTimer);
    const inputs = this.#parser.push(chunk);
    const { flushAfterMs } = this.#parser;
    if (flushAfterMs) this.#flushTimer = setTimeout(() => this.#deliver(this.#parser.flush()), flushAfterMs).unref();
    this.#deliver(inputs);
  };

  #deliver(inputs: readonly Input[]): void {
    if (!this.#listener) {
      this.#kept = [...this.#kept, ...inputs];
      this.#preview?.(inputs);
      return;
    }
    for (const input of [...this.#kept.splice(0), ...inputs]) {
      if (input.kind === "background" && this.#theme !== "none") this.#theme = input.light ? "light" : "dark";
      this.#listener.input(input);
    }
  }

  readonly #ended = (): void => {
    this.#hasEnded = true;
    this.#listener?.ended();
  };

  readonly #resized = (): void => {
    this.invalidate();
    this.#listener?.needsRedraw();
  };
}
