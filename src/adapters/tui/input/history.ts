import { fullText, type Line } from "./pastes.js";

export const MAX_HISTORY = 500;

/** Earlier prompts, and the user's position among them. */
export class History {
  /** Newest first. */
  #lines: readonly Line[] = [];
  #place = -1;
  #unsent: Line = [];

  get lines(): readonly Line[] {
    return this.#lines;
  }

  /** Takes stored lines, oldest first. They go behind whatever was sent while they loaded. */
  load(stored: readonly Line[]): void {
    this.#keep([...this.#lines, ...stored.toReversed()]);
  }

  add(line: Line): void {
    this.#keep([line, ...this.#lines]);
    this.rewind();
  }

  rewind(): void {
    this.#place = -1;
  }

  /** The next line back or forward. After the newest comes the unsent draft. */
  walk(direction: "back" | "forward", current: Line): Line | undefined {
    const place = this.#place + (direction === "back" ? 1 : -1);
    if (place < -1 || place >= this.#lines.length) return undefined;
    if (this.#place === -1) this.#unsent = current;
    this.#place = place;
    return this.#lines[place] ?? this.#unsent;
  }

  #keep(lines: readonly Line[]): void {
    this.#lines = [...new Map(lines.map((line) => [fullText(line), line])).values()].slice(0, MAX_HISTORY);
  }
}
