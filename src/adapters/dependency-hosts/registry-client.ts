import type { Fetch } from "../base/http/fetch.js";
import type { Lookup } from "./ecosystem.js";
import { hostOf } from "./urls.js";

const TIMEOUT_MS = 5000;
const RETRY_AFTER_MS = 30_000;
const MAX_REDIRECTS = 5;
const MAX_BODY_BYTES = 4 * 2 ** 20;

interface Reply {
  readonly body: string;
  readonly location?: string;
}

/** Asks registries where their files are. Each request is made once, and carries no credentials. */
export class RegistryClient {
  readonly #replies = new Map<string, Promise<Reply>>();

  constructor(private readonly loadFetch: () => Promise<Fetch>) {}

  /** A view that contacts only some hosts. It still tells of a redirect to another. */
  lookup(mayContact: (host: string) => boolean): Lookup {
    const follow = async (first: string, wantsBody: boolean) => {
      const urls = [first];
      for (const url of urls) {
        if (!/^https?:/.test(url) || !mayContact(hostOf(url)) || urls.length > MAX_REDIRECTS) break;
        const { body, location } = await this.#reply(url, wantsBody);
        if (!location) return { urls, body };
        urls.push(location);
      }
      return { urls, body: "" };
    };
    return {
      text: async (url) => (await follow(url, true)).body,
      redirects: async (url) => (await follow(url, false)).urls,
    };
  }

  #reply(url: string, wantsBody: boolean): Promise<Reply> {
    const key = `${wantsBody} ${url}`;
    const reply =
      this.#replies.get(key) ??
      this.#request(url, wantsBody).catch(() => {
        setTimeout(() => this.#replies.delete(key), RETRY_AFTER_MS).unref();
        return { body: "" };
      });
    this.#replies.set(key, reply);
    return reply;
  }

  /** Always a GET, since some registries answer HEAD themselves and redirect only the download. */
  async #request(url: string, wantsBody: boolean): Promise<Reply> {
    const fetch = await this.loadFetch();
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
    try {
      const response = await fetch(url, { redirect: "manual", signal: abort.signal, repeatable: true });
      response.body.on("error", () => {});
      const location = response.status >= 300 && response.headers.get("location");
      if (location) return { body: "", location: new URL(location, url).href };
      if (response.status >= 500) throw new Error(response.statusText);
      return { body: wantsBody && response.ok ? await startOf(response.body) : "" };
    } finally {
      clearTimeout(timer);
      abort.abort();
    }
  }
}

async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BODY_BYTES) break;
  }
  return Buffer.concat(chunks).toString();
}
