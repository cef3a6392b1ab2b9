const TAGS = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["[THINK]", "[/THINK]"],
] as const;

/** Keeps a run of blank space from being scanned again for every delta. */
const MAX_HELD_CHARS = 256;

export interface Piece {
  readonly kind: "text" | "thinking";
  readonly text: string;
}

/** Splits leading `<think>` content from a streamed answer. Servers without a reasoning parser send it that way. */
export class ThinkTagSplitter {
  #state: "start" | "opened" | "thinking" | "closed" | "text" = "start";
  #closingTag = "";
  /** Buffered text that may turn out to be a tag, or the whitespace beside one. */
  #held = "";

  get hasBegun(): boolean {
    return this.#state !== "start" || this.#held !== "";
  }

  get isUntagged(): boolean {
    return this.isDone && this.#closingTag === "";
  }

  /** Once this is true, all further text is the answer. */
  get isDone(): boolean {
    return this.#state === "text";
  }

  push(delta: string): Piece[] {
    const text = this.#held + delta;
    this.#held = "";
    switch (this.#state) {
      case "start":
        return this.#atStart(text);
      case "thinking":
        return this.#inThinking(text);
      case "text":
        return [{ kind: "text", text }];
      default:
        if (text.trim() === "") return [];
        this.#state = this.#state === "opened" ? "thinking" : "text";
        return this.push(text.trimStart());
    }
  }

  /** What was held back when the text ended. */
  flush(): Piece {
    return { kind: this.#state === "thinking" ? "thinking" : "text", text: this.#held };
  }

  #atStart(text: string): Piece[] {
    const start = text.trimStart();
    const tags = TAGS.find(([opening]) => start.startsWith(opening));
    if (tags) {
      this.#state = "opened";
      this.#closingTag = tags[1];
      return this.push(start.slice(tags[0].length));
    }
    if (TAGS.some(([opening]) => opening.startsWith(start))) {
      this.#held = text;
      return [];
    }
    this.#state = "text";
    return this.push(text);
  }

  #inThinking(text: string): Piece[] {
    const end = text.indexOf(this.#closingTag);
    if (end !== -1) {
      this.#state = "closed";
      const rest = text.slice(end + this.#closingTag.length);
      return [{ kind: "thinking", text: text.slice(0, end).trimEnd() }, ...this.push(rest)];
    }
    const last = text.lastIndexOf(this.#closingTag.charAt(0));
    const mayClose = last !== -1 && this.#closingTag.startsWith(text.slice(last));
    const before = mayClose ? text.slice(0, last) : text;
    const safe = before.length - before.trimEnd().length > MAX_HELD_CHARS ? before : before.trimEnd();
    this.#held = text.slice(safe.length);
    return [{ kind: "thinking", text: safe }];
  }
}
