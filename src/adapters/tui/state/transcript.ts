import { tail } from "../../../domain/text/clip.js";
import { diffsOf } from "../../../domain/tools/describe-call.js";
import { splitAnswer } from "./answer-blocks.js";
import type { CallEntry, Entry } from "./entry.js";

export interface TranscriptLimits {
  readonly entries: number;
  readonly characters: number;
}

const MOST_THINKING = 32_000;

/** A bounded list of entries. Each keeps its number when older ones are dropped. */
export class Transcript {
  readonly #limits: TranscriptLimits;
  readonly #entries: Entry[] = [];
  #first = 0;
  #characters = 0;
  /** The number of the first entry that the model's present attempt wrote. */
  #attemptStart = 0;

  constructor(limits: TranscriptLimits) {
    this.#limits = limits;
  }

  get first(): number {
    return this.#first;
  }

  /** One past the number of the last entry. */
  get end(): number {
    return this.#first + this.#entries.length;
  }

  at(number: number): Entry | undefined {
    return this.#entries[number - this.#first];
  }

  add(entry: Entry): void {
    this.#splice(this.#entries.length, 0, [entry]);
  }

  addAnswer(delta: string): void {
    const open = this.#streaming();
    const last = open?.kind === "answer" ? open : undefined;
    const blocks = splitAnswer({ text: (last?.text ?? "") + delta, continued: last?.continued ?? false });
    if (last) this.#splice(this.#entries.length - 1, 1, []);
    for (const block of blocks) this.add({ kind: "answer", ...block });
  }

  addThinking(delta: string): void {
    const open = this.#streaming();
    const before = open?.kind === "thinking" ? open.text : undefined;
    if (before !== undefined) this.#splice(this.#entries.length - 1, 1, []);
    this.add({ kind: "thinking", text: tail((before ?? "") + delta, MOST_THINKING) });
  }

  /** What has streamed so far is final. */
  seal(): void {
    this.#attemptStart = this.end;
  }

  /** Removes what has streamed since the last `seal`. */
  withdraw(): void {
    const start = Math.max(0, this.#attemptStart - this.#first);
    const kept = this.#entries.slice(start).filter(({ kind }) => kind !== "answer" && kind !== "thinking");
    this.#splice(start, this.#entries.length - start, kept);
  }

  /** The latest call with this id. */
  call(id: string): CallEntry | undefined {
    return this.#entries.findLast((entry): entry is CallEntry => entry.kind === "call" && entry.id === id);
  }

  changeCall(id: string, change: (call: CallEntry) => CallEntry): void {
    const call = this.call(id);
    if (call) this.#splice(this.#entries.lastIndexOf(call), 1, [change(call)]);
  }

  #streaming(): Entry | undefined {
    return this.end > this.#attemptStart ? this.#entries.at(-1) : undefined;
  }

  #splice(index: number, removed: number, added: readonly Entry[]): void {
    for (const entry of this.#entries.splice(index, removed, ...added)) this.#characters -= sizeOf(entry);
    for (const entry of added) this.#characters += sizeOf(entry);
    const { entries, characters } = this.#limits;
    while (this.#entries.length > entries || (this.#characters > characters && this.#entries.length > 1)) {
      this.#characters -= sizeOf(this.#entries.shift());
      this.#first++;
    }
  }
}

function sizeOf(entry: Entry | undefined): number {
  if (!entry || !("text" in entry)) return 0;
  if (entry.kind !== "call") return entry.text.length;
  const changed = diffsOf(entry.detail).flatMap(({ hunks }) => hunks.flatMap(({ lines }) => lines));
  return changed.reduce((size, line) => size + line.length, entry.text.length + entry.subject.length);
}
