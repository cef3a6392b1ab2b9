import type { ChatEnd, ChatEvent, Entry } from "./chat-events.js";

/** A conversation at one moment. */
export interface ChatView {
  readonly entries: readonly Entry[];
  /** The reply that is being written. */
  readonly draft: string;
  readonly end?: ChatEnd;
  /** Settles when another look is worth it. */
  changed(): Promise<void>;
}

/** Proxies drop a connection that stays silent. */
const KEEP_ALIVE_MS = 15_000;

/**
 * Server-sent events for what comes after the entry `lastId`. Each read sends the difference between the view and what
 * the client has, so a slow client neither holds a run back nor builds up a backlog.
 */
export function chatStream(
  look: () => Promise<ChatView>,
  lastId?: string,
  isResumed = false,
): ReadableStream<Uint8Array> {
  const client = new ClientState(lastId);
  const encoder = new TextEncoder();
  let isCancelled = false;
  return new ReadableStream(
    {
      start(controller) {
        // A client that reconnects may hold part of a text.
        if (isResumed) controller.enqueue(encoder.encode(frame({ kind: "text_reset" })));
      },
      async pull(controller) {
        const quietUntil = Date.now() + KEEP_ALIVE_MS;
        while (!isCancelled) {
          const view = await look();
          const frames = client.catchUp(view) || (Date.now() < quietUntil ? "" : ":\n\n");
          if (frames && !isCancelled) {
            controller.enqueue(encoder.encode(frames));
            return view.end && controller.close();
          }
          await view.changed();
        }
      },
      cancel() {
        isCancelled = true;
      },
    },
    { highWaterMark: 0 },
  );
}

/** What one client has been sent. */
class ClientState {
  #draft = "";

  constructor(private lastId: string | undefined) {}

  /** The frames that bring the client up to the view. */
  catchUp({ entries, draft, end }: ChatView): string {
    const position = entries.findLastIndex(({ id }) => id === this.lastId);
    let frames = "";
    if (position < 0 && this.lastId !== undefined) {
      frames += frame({ kind: "reset" }, "");
      [this.lastId, this.#draft] = [undefined, ""];
    }
    for (const { id, event, text = "" } of entries.slice(position + 1)) {
      frames += this.#write(text) + frame(event, id);
      [this.lastId, this.#draft] = [id, ""];
    }
    return frames + this.#write(draft) + (end ? frame(end) : "");
  }

  #write(text: string): string {
    const carriesOn = text.startsWith(this.#draft);
    const delta = carriesOn ? text.slice(this.#draft.length) : text;
    this.#draft = text;
    return (carriesOn ? "" : frame({ kind: "text_reset" })) + (delta ? frame({ kind: "text_delta", delta }) : "");
  }
}

function frame(event: ChatEvent, id?: string): string {
  return `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(event)}\n\n`;
}
