/** Reads a chat's server-sent events as a browser would, and keeps what the page would show. */
export class ChatClient {
  shown = [];
  draft = "";
  bytes = 0;
  lastId: string;
  end: { kind: string; id?: string };

  /** Reads to the end of the stream, or leaves once `shouldLeave` says so. */
  async read(stream, shouldLeave = (_event) => false) {
    this.end = undefined;
    let unread = "";
    for await (const text of stream.pipeThrough(new TextDecoderStream())) {
      this.bytes += text.length;
      const frames = (unread + text).split("\n\n");
      unread = frames.pop();
      for (const frame of frames) {
        const event = JSON.parse(/^data: (.*)$/m.exec(frame)?.[1] ?? "{}");
        this.lastId = /^id: ?(.*)$/m.exec(frame)?.[1] ?? this.lastId;
        this.#apply(event);
        if (shouldLeave(event)) return this;
      }
    }
    return this;
  }

  #apply(event) {
    const { kind } = event;
    if (kind === "reset") this.shown = [];
    if (kind === "prompt") this.shown.push(`> ${event.text}`);
    if (kind === "tool_started") this.shown.push(`[${event.name}]`);
    if (kind === "text_end") this.shown.push(this.draft);
    if (kind === "text_delta") this.draft += event.delta;
    if (["text_end", "text_reset", "reset"].includes(kind)) this.draft = "";
    if (["done", "failed", "interrupted", "approval_requested"].includes(kind)) this.end = event;
  }
}
