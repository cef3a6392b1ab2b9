import { readFileSync } from "node:fs";
import { isObject, parseObject } from "../../domain/json.js";
import type { Compat, LearnedCompat } from "../../ports/settings.js";
import { writePrivateFile } from "../base/files/private-files.js";

interface Entry {
  /** Epoch milliseconds. */
  readonly at: number;
  readonly compat: Compat;
}

const VERSION = 1;
/** A server may be upgraded, so what it refused is tried again after a while. */
const LIFETIME_MS = 7 * 86_400_000;

export function learnedCompatFile(path: string): LearnedCompat {
  /** Undefined if a later release wrote the file. */
  function read(): Record<string, Entry> | undefined {
    try {
      const { version, endpoints } = parseObject(readFileSync(path, "utf8")) ?? {};
      if (Number(version) > VERSION) return undefined;
      return Object.fromEntries(Object.entries<Entry>(Object(endpoints)).filter(([, entry]) => isCurrent(entry)));
    } catch {
      return {};
    }
  }
  return {
    get: (origin) => read()?.[origin]?.compat ?? {},
    async set(origin, compat) {
      const known = read();
      const endpoints = { ...known, [origin]: { at: Date.now(), compat } };
      if (known) await writePrivateFile(path, JSON.stringify({ version: VERSION, endpoints }, null, 2)).catch(() => {});
    },
  };
}

function isCurrent({ at, compat }: Entry): boolean {
  return Date.now() - at < LIFETIME_MS && isObject(compat) && Array.isArray(compat.omit ?? []);
}
