import { realpathSync, rmSync } from "node:fs";
import type { SerialQueue } from "../../domain/serial-queue.js";
import type { Result } from "../../ports/result.js";
import type { TreeId, WorkingCopy } from "../../ports/snapshots.js";
import { attempt } from "./attempt.js";
import type { CopyFolder } from "./working-copy.js";

interface LeaseParts {
  readonly copy: CopyFolder;
  /** Where the copy's heavy work waits its turn. */
  readonly lane: SerialQueue;
  /** The link that claims the copy. */
  readonly holder: string;
  /** The objects that the copy's repository borrows. */
  readonly objects: string;
}

/** One holder's use of a copy, until it is released. */
export class CopyLease implements WorkingCopy {
  readonly root: string;
  readonly readable: readonly string[];
  readonly bare: boolean;
  readonly resumed: boolean;
  readonly #parts: LeaseParts;
  #released = false;

  /** Takes a claimed copy as an earlier lease left it, or else has `fill` reset it. A failure gives up the claim. */
  static async open(parts: LeaseParts, fill: () => Promise<{ readonly bare: boolean }>): Promise<CopyLease> {
    try {
      return await parts.lane.run(async () => {
        const held = parts.copy.lease();
        return new CopyLease(parts, (held ?? (await fill())).bare, held !== undefined);
      });
    } catch (thrown) {
      rmSync(parts.holder, { force: true });
      throw thrown;
    }
  }

  private constructor(parts: LeaseParts, bare: boolean, resumed: boolean) {
    this.root = parts.copy.root;
    this.readable = [realpathSync(parts.objects)];
    this.bare = bare;
    this.resumed = resumed;
    this.#parts = parts;
  }

  capture(include: readonly string[]): Promise<Result<TreeId>> {
    const { copy, lane } = this.#parts;
    return attempt(`take a snapshot of ${this.root}`, async () => {
      if (this.#released) throw new Error("it has been released");
      return lane.run(() => copy.capture(include));
    });
  }

  /** If this fails, the next lease is bare, and is set up again. */
  async markPrepared(): Promise<void> {
    await attempt("keep the dependencies", () => this.#parts.copy.keepAsPrepared());
  }

  async release(): Promise<void> {
    if (this.#released) return;
    this.#released = true;
    this.#parts.copy.endLease();
    rmSync(this.#parts.holder, { force: true });
  }
}
