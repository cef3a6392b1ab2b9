import type { ConversationState } from "../../../../ports/conversation.js";

/** A conversation, folded up to the record that `writer` stored at `position`. */
export interface Reading {
  readonly state: ConversationState;
  readonly warnings: readonly string[];
  readonly position: number;
  readonly writer: string;
}

const MAX_BYTES = 64 * 2 ** 20;
const KEEP_MS = 30_000;

/** The readings that are being followed. One that nobody asks for is dropped, and so are the oldest of too many. */
export class RecentReadings {
  /** Oldest first. */
  readonly #entries = new Map<string, { reading: Reading; bytes: number; expiry: NodeJS.Timeout }>();
  #bytes = 0;

  get(id: string): Reading | undefined {
    return this.#entries.get(id)?.reading;
  }

  set(id: string, reading: Reading, bytes: number): void {
    this.#drop(id);
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes + bytes <= MAX_BYTES) break;
      this.#drop(oldest);
    }
    this.#entries.set(id, { reading, bytes, expiry: setTimeout(() => this.#drop(id), KEEP_MS).unref() });
    this.#bytes += bytes;
  }

  #drop(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    clearTimeout(entry.expiry);
    this.#entries.delete(id);
    this.#bytes -= entry.bytes;
  }
}
