import { hash } from "node:crypto";
import { messagesRequest } from "../../../src/adapters/models/anthropic/request.js";
import { responsesRequest } from "../../../src/adapters/models/openai/responses-request.js";
import { RequestEncoder } from "../../../src/adapters/models/request-encoder.js";

const CHARS_PER_TOKEN = 3.5;

/** Each provider's published rules. `blocksOf` gives the real request's parts in the order in which they are cached. */
const RULES = {
  anthropic: {
    lifetimeMs: 300_000,
    minTokens: 1024,
    lookBack: 20,
    blocksOf(context) {
      const { tools = [], system = [], messages } = messagesRequest(context);
      return [...tools, ...system, ...messages.flatMap(({ content }) => content)];
    },
    isBreakpoint: (block) => block.cache_control !== undefined,
  },
  openai: {
    lifetimeMs: 1_800_000,
    minTokens: 1024,
    lookBack: Infinity,
    blocksOf(context) {
      const { tools = [], instructions, input } = responsesRequest(context, false);
      return [...tools, { instructions }, ...input];
    },
    isBreakpoint: (_block, index, blocks) => index === blocks.length - 1,
  },
};

/** One conversation's prompt cache at a provider. It starts empty. */
export class ProviderCache {
  #encoder = new RequestEncoder();
  #described = new WeakMap();
  /** When each cached prefix expires, by its hash. */
  #expiries = new Map();

  constructor(
    private card,
    private clock,
  ) {}

  /** The input's part of the usage that the provider would report. */
  count(request) {
    const { lifetimeMs, minTokens, lookBack, blocksOf, isBreakpoint } = RULES[this.card.provider];
    const blocks = blocksOf({ card: this.card, compat: {}, encoder: this.#encoder, request });
    const prefixes = [];
    for (const block of blocks) prefixes.push(this.#extend(prefixes.at(-1), block));
    const now = this.clock.now();
    const breakpoints = blocks.flatMap((block, index) =>
      isBreakpoint(block, index, blocks) && prefixes[index].tokens >= minTokens ? index : [],
    );
    const hit = prefixes.findLast(
      ({ key }, index) =>
        this.#expiries.get(key) > now && breakpoints.some((point) => point >= index && point - index <= lookBack),
    );
    for (const { key } of [hit ?? [], ...breakpoints.map((index) => prefixes[index])].flat()) {
      this.#expiries.set(key, now + lifetimeMs);
    }
    const [read, cached] = [hit?.tokens ?? 0, prefixes[breakpoints.at(-1)]?.tokens ?? 0];
    return { inputTokens: prefixes.at(-1).tokens - cached, cacheReadTokens: read, cacheWriteTokens: cached - read };
  }

  #extend(prefix, block) {
    if (!this.#described.has(block)) {
      const json = JSON.stringify({ ...block, cache_control: undefined });
      const digest = Number.parseInt(hash("sha1", json).slice(0, 11), 16);
      this.#described.set(block, { digest, tokens: Math.ceil(json.length / CHARS_PER_TOKEN) });
    }
    const { digest, tokens } = this.#described.get(block);
    return { key: ((prefix?.key ?? 0) * 31 + digest) % 140_737_488_355_213, tokens: (prefix?.tokens ?? 0) + tokens };
  }
}
