import { parseObject } from "../../../domain/json.js";
import { fail, messageOf, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import { withFileLock } from "./lock.js";
import { writePrivateFile } from "./private-files.js";
import { readTextFile } from "./text-file.js";

const VERSION = 1;

/** A list of strings in one of our own files, which several processes may change. */
export class StoredList {
  constructor(private readonly path: string) {}

  /** Empty if the file is damaged or newer, since these lists grant permissions. */
  async entries(): Promise<readonly string[]> {
    const stored = this.#read();
    return stored.ok ? stored.value : [];
  }

  /** Leaves a damaged or newer file alone. */
  async update(change: (entries: readonly string[]) => readonly string[]): Promise<Result<void>> {
    try {
      return await withFileLock(this.path, async () => {
        const stored = this.#read();
        if (!stored.ok) return stored;
        const entries = [...new Set(change(stored.value))];
        await writePrivateFile(this.path, `${JSON.stringify({ version: VERSION, entries }, null, 2)}\n`);
        return ok();
      });
    } catch (thrown) {
      return fail(`${this.path} can't be written: ${messageOf(thrown)}`);
    }
  }

  #read(): Result<readonly string[]> {
    const text = readTextFile(this.path);
    if (!text.ok) return text.error.missing ? ok([]) : fail(text.error.message);
    const { version, entries } = parseObject(text.value) ?? {};
    if (Number(version) > VERSION) return fail(`${this.path} was written by a newer indusagi. Upgrade to change it.`);
    const valid = version === VERSION && Array.isArray(entries) && entries.every((entry) => typeof entry === "string");
    return valid ? ok(entries) : fail(`${this.path} is damaged. Repair or remove it.`);
  }
}
