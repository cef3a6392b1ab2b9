import type { Redis } from "ioredis";
import { fail, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import { failure } from "../../domain/team/teammate/outcome.js";
import type { TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { Result } from "../../ports/result.js";
import type { SnapshotStore, TreeId } from "../../ports/snapshots.js";
import { decode, OUTCOME, sanitize, TREE } from "./messages.js";
import { KEEP_SECS, KEYS } from "./redis-names.js";

const MAX_BUNDLE_BYTES = 256 * 2 ** 20;
/** Past this size, a difference becomes the anchor that later ones are based on, so that it isn't sent again. */
const REANCHOR_BYTES = 64 * 2 ** 10;
const ANCHOR = "anchor";

/** Moves trees and outcomes between one machine's snapshot store and Redis. */
export class BundleStore {
  readonly #trees = new SerialQueue();
  readonly #refusals = new Map<TreeId, string>();

  constructor(
    private readonly redis: Redis,
    private readonly snapshots: SnapshotStore,
    private readonly maxBytes = MAX_BUNDLE_BYTES,
  ) {}

  /** A team's first tree is sent whole, and each later one as its difference from one that was sent. */
  sendTrees({ team, base, tree }: TaskJob): Promise<Result<void>> {
    return this.#trees.run(async () => {
      const sent = await this.#sendTree(team, base);
      await this.redis.expire(KEYS.trees(team), KEEP_SECS);
      return sent.ok && tree !== base ? this.#sendTree(team, tree, base) : sent;
    });
  }

  /** Fetches only what this store lacks. */
  fetchTrees({ team, base, tree }: TaskJob): Promise<Result<void>> {
    return this.#trees.run(async () => {
      for (const wanted of new Set([base, tree])) {
        const chain = await this.#chain(team, wanted, (step) => this.snapshots.has(step));
        if (!chain) return fail("the project's files are missing from the queue");
        for (const step of chain) {
          const unpacked = await this.#unpack(KEYS.trees(team), `bundle:${step}`, step);
          if (!unpacked.ok) return unpacked;
        }
      }
      return ok();
    });
  }

  /** Stores an outcome under its delivery, and returns what was stored. */
  async sendOutcome(job: TaskJob, token: string, outcome: TaskOutcome): Promise<TaskOutcome> {
    const changed = outcome.tree === job.tree ? undefined : outcome.tree;
    const bundle = changed ? await this.snapshots.pack(changed, job.tree, this.maxBytes) : ok(new Uint8Array());
    const stored = bundle.ok ? outcome : failure(outcome.error?.kind ?? "tool_failed", bundle.error);
    const fields = {
      [`outcome:${token}`]: JSON.stringify(stored),
      [`bundle:${token}`]: bundle.ok ? asBuffer(bundle.value) : "",
    };
    await this.#store(KEYS.results(job), fields);
    return stored;
  }

  /** The outcome, once its tree is in this store. */
  async fetchOutcome(job: TaskJob, token: string): Promise<Result<TaskOutcome>> {
    const key = KEYS.results(job);
    const outcome = decode(OUTCOME, (await this.#read(key, `outcome:${token}`))?.toString() ?? null);
    const answer = job.kind === "work" ? outcome?.tree : outcome?.passed;
    if (!outcome || (answer === undefined && !outcome.error)) return fail("it is malformed");
    if (outcome.tree === undefined || outcome.tree === job.tree) return ok(outcome);
    const unpacked = await this.#unpack(key, `bundle:${token}`, outcome.tree);
    return unpacked.ok ? ok(outcome) : unpacked;
  }

  async #sendTree(team: string, tree: TreeId, near?: TreeId): Promise<Result<void>> {
    const refusal = this.#refusals.get(tree);
    if (refusal) return fail(refusal);
    if (await this.#chain(team, tree)) return ok();
    const known = near ?? (await this.#anchor(team));
    const bundle = await this.snapshots.pack(tree, known, this.maxBytes);
    if (!bundle.ok) {
      this.#refusals.set(tree, bundle.error);
      return bundle;
    }
    const anchors = known === undefined || (near === undefined && bundle.value.length > REANCHOR_BYTES);
    await this.#store(KEYS.trees(team), {
      [`bundle:${tree}`]: asBuffer(bundle.value),
      [`known:${tree}`]: known ?? "",
      ...(anchors && { [ANCHOR]: tree }),
    });
    return ok();
  }

  async #anchor(team: string): Promise<TreeId | undefined> {
    const anchor = sanitize(TREE, await this.redis.hget(KEYS.trees(team), ANCHOR));
    return anchor && (await this.#chain(team, anchor)) && (await this.snapshots.has(anchor)) ? anchor : undefined;
  }

  /** The trees whose bundles, in this order, make up `tree`. Undefined if Redis lacks one. */
  async #chain(team: string, tree: TreeId, isHeld?: (step: TreeId) => Promise<boolean>): Promise<TreeId[] | undefined> {
    const chain: TreeId[] = [];
    for (let step = tree; step !== "" && !(await isHeld?.(step)); ) {
      const known = await this.redis.hget(KEYS.trees(team), `known:${step}`);
      if (known === null || chain.includes(step)) return undefined;
      chain.unshift(step);
      step = known;
    }
    return chain;
  }

  async #unpack(key: string, field: string, tree: TreeId): Promise<Result<void>> {
    const bundle = await this.#read(key, field);
    return bundle ? this.snapshots.unpack(bundle, tree) : fail("its bundle is missing or too large");
  }

  async #read(key: string, field: string): Promise<Buffer | null> {
    return (await this.redis.hstrlen(key, field)) > this.maxBytes ? null : this.redis.hgetBuffer(key, field);
  }

  async #store(key: string, fields: Record<string, string | Buffer>): Promise<void> {
    await Promise.all([this.redis.hset(key, fields), this.redis.expire(key, KEEP_SECS)]);
  }
}

function asBuffer({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}
