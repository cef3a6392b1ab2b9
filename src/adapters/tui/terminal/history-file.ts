import { appendFile, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { parseObject } from "../../../domain/json.js";
import type { SecretMask } from "../../../domain/permissions/secret-mask.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import { makePrivateFolder, PRIVATE_FILE, writePrivateFile } from "../../base/files/private-files.js";
import { MAX_HISTORY } from "../input/history.js";
import type { Line } from "../input/pastes.js";

const VERSION = 1;
/** A longer prompt is remembered until the view closes, and not stored. */
const MAX_RECORD_LENGTH = 20_000;

/**
 * Prompts, one JSON record a line, appended so that several terminals can share the file. History is a convenience:
 * a file that can't be read or written costs only the history.
 */
export class HistoryFile {
  readonly #queue = new SerialQueue();
  #isNewerFormat = false;

  constructor(
    private readonly path: string,
    private readonly mask: SecretMask,
  ) {}

  /** Oldest first. A file that a newer version wrote gives nothing, and is left alone. */
  load(): Promise<readonly Line[]> {
    return this.#queue.run(async () => {
      const stored = (await readFile(this.path, "utf8").catch(() => "")).split("\n").filter(Boolean);
      const kept = stored.slice(-MAX_HISTORY);
      const records = kept.map(parseObject);
      this.#isNewerFormat = records.some((record) => Number(record?.version) > VERSION);
      if (this.#isNewerFormat) return [];
      if (stored.length > 2 * MAX_HISTORY) await writePrivateFile(this.path, `${kept.join("\n")}\n`).catch(() => {});
      return records.map((record) => record?.line).filter(isLine);
    });
  }

  append(line: Line): void {
    const record = JSON.stringify({ version: VERSION, line: this.mask.applyDeep(line) });
    if (record.length > MAX_RECORD_LENGTH) return;
    const write = async () => {
      if (this.#isNewerFormat) return;
      await makePrivateFolder(dirname(this.path));
      await appendFile(this.path, `${record}\n`, { mode: PRIVATE_FILE });
    };
    this.#queue.run(write).catch(() => {});
  }

  written(): Promise<void> {
    return this.#queue.run(async () => {});
  }
}

function isLine(value: unknown): value is Line {
  return Array.isArray(value) && value.every((part) => typeof part === "string" || typeof part?.paste === "string");
}
