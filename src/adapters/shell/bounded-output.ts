import { appendFileSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../domain/result.js";
import { formatBytes } from "../../domain/text/amounts.js";
import { head, tail } from "../../domain/text/clip.js";
import { makePrivateFolderSync, PRIVATE_FILE } from "../base/files/private-files.js";

const MAX_CHARACTERS = 24_000;
/** The tail gets the rest of the limit, since failures are summed up there. */
const HEAD_CHARACTERS = 8000;
const MAX_FILE_BYTES = 16 * 2 ** 20;
const MAX_FOLDER_BYTES = 256 * 2 ** 20;
const MAX_AGE_MS = 7 * 86_400_000;
const OUR_NAME = /^output-.*\.txt$/;

/** Text since the last `take`. Past the limit only its two ends stay in memory, and the whole goes to a file. */
export class BoundedOutput {
  readonly #spillDir: string;
  #latest = "";
  #length = 0;
  #overflow: { readonly head: string; readonly file: SpillFile } | undefined;

  constructor(spillDir: string) {
    this.#spillDir = spillDir;
  }

  append(text: string): void {
    this.#length += text.length;
    this.#overflow?.file.append(text);
    const latest = text.length > MAX_CHARACTERS && this.#overflow ? text : this.#latest + text;
    if (this.#length > MAX_CHARACTERS && !this.#overflow) {
      this.#overflow = { head: head(latest, HEAD_CHARACTERS), file: new SpillFile(this.#spillDir) };
      this.#overflow.file.append(latest);
    }
    this.#latest = tail(latest, MAX_CHARACTERS);
  }

  take(): string {
    const text = this.#overflow ? this.#bothEnds(this.#overflow.head, this.#overflow.file) : this.#latest;
    this.#latest = "";
    this.#length = 0;
    this.#overflow = undefined;
    return text;
  }

  #bothEnds(start: string, file: SpillFile): string {
    const note = (cut: number) => `\n[${cut} characters cut. ${file.whereToRead()}]\n`;
    const end = tail(this.#latest, MAX_CHARACTERS - start.length - note(this.#length).length);
    return start + note(this.#length - start.length - end.length) + end;
  }
}

/** Output too long to return, kept on disk up to a cap. A disk error loses only this file. */
class SpillFile {
  readonly #path: string;
  #room = MAX_FILE_BYTES;
  #failure: string | undefined;

  constructor(folder: string) {
    this.#path = join(folder, `output-${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}.txt`);
    this.#recordFailureOf(() => {
      makePrivateFolderSync(folder);
      prune(folder);
    });
  }

  append(text: string): void {
    if (this.#room === 0 || this.#failure) return;
    const bytes = Buffer.from(text).subarray(0, this.#room);
    this.#room -= bytes.length;
    this.#recordFailureOf(() => appendFileSync(this.#path, bytes, { mode: PRIVATE_FILE }));
  }

  whereToRead(): string {
    if (this.#failure) return `They could not be saved: ${this.#failure}`;
    return `${this.#room === 0 ? `The first ${formatBytes(MAX_FILE_BYTES)} are` : "The whole output is"} in ${this.#path}`;
  }

  #recordFailureOf(act: () => void): void {
    try {
      act();
    } catch (thrown) {
      this.#failure = messageOf(thrown);
    }
  }
}

function prune(folder: string): void {
  const newestFirst = readdirSync(folder)
    .filter((name) => OUR_NAME.test(name))
    .sort()
    .reverse();
  let total = 0;
  for (const path of newestFirst.map((name) => join(folder, name))) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) continue;
    total += stats.size;
    if (total > MAX_FOLDER_BYTES || Date.now() - stats.mtimeMs > MAX_AGE_MS) rmSync(path, { force: true });
  }
}
