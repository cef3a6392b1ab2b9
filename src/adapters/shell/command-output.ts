import { appendFileSync, lstatSync, readdirSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { messageOf } from "../../domain/result.js";
import { formatBytes } from "../../domain/text/amounts.js";
import { head, tail } from "../../domain/text/clip.js";
import { makePrivateFolderSync, PRIVATE_FILE } from "../base/files/private-files.js";

const LIVE_INTERVAL_MS = 100;
const LIVE_CHARACTERS = 8000;
const UNDECODABLE = "\ufffd";

/** Decodes a command's output, masks secrets and drops binary stretches, then buffers and streams the text. */
export class CommandOutput {
  readonly #mask: SecretMask;
  readonly #kept: BoundedOutput;
  readonly #onOutput: ((text: string) => void) | undefined;
  /** Each stream, with a promise of its closing. */
  readonly #streams = new Map<Socket, Promise<void>>();
  #binaryBytes = 0;
  #unshown = "";
  #throttle: NodeJS.Timeout | undefined;

  constructor(mask: SecretMask, spillDir: string, onOutput?: (text: string) => void) {
    this.#mask = mask;
    this.#kept = new BoundedOutput(spillDir);
    this.#onOutput = onOutput;
  }

  read(stream: Socket): void {
    const decoder = new StringDecoder("utf8");
    const masker = this.#mask.stream();
    stream.on("data", (bytes: Buffer) => this.#classify(masker.push(decoder.write(bytes)), bytes.length));
    const closed = new Promise<void>((resolve) => {
      stream.on("error", () => {});
      stream.on("close", () => {
        this.#classify(masker.push(decoder.end()) + masker.flush(), 0);
        resolve();
      });
    });
    this.#streams.set(stream, closed);
  }

  /** Resolves when every stream has closed, which a background child can delay for ever. */
  closed(): Promise<unknown> {
    return Promise.all(this.#streams.values());
  }

  /** Stops the streams from keeping this process alive. */
  unref(): void {
    for (const stream of this.#streams.keys()) stream.unref();
  }

  take(): string {
    this.#describeBinary();
    return this.#kept.take();
  }

  /** Shows what the throttle is holding back. */
  flush(): void {
    this.#describeBinary();
    this.#show();
  }

  #classify(text: string, bytes: number): void {
    const binary = this.#binaryBytes > 0 ? text.includes("\0") || text.includes(UNDECODABLE) : looksBinary(text);
    const [before, after] = binary ? textAround(text) : [text, ""];
    this.#addText(before);
    if (binary) this.#binaryBytes += Math.max(0, bytes - Buffer.byteLength(before + after));
    this.#addText(after);
  }

  #addText(text: string): void {
    if (text === "") return;
    this.#describeBinary();
    this.#add(text.replaceAll("\0", "␀"));
  }

  #describeBinary(): void {
    const bytes = this.#binaryBytes;
    this.#binaryBytes = 0;
    if (bytes > 0) this.#add(`[${formatBytes(bytes)} of binary output not shown. Send it to a file, or through od.]\n`);
  }

  #add(text: string): void {
    this.#kept.append(text);
    if (!this.#onOutput) return;
    this.#unshown = tail(this.#unshown + tail(text, LIVE_CHARACTERS), LIVE_CHARACTERS);
    if (!this.#throttle) this.#show();
  }

  #show(): void {
    const text = this.#unshown;
    this.#unshown = "";
    clearTimeout(this.#throttle);
    this.#throttle = text === "" ? undefined : setTimeout(() => this.#show(), LIVE_INTERVAL_MS).unref();
    if (text !== "") this.#onOutput?.(text);
  }
}

/** Neither the separators of `find -print0` nor the odd bytes of a legacy encoding are enough alone. */
function looksBinary(text: string): boolean {
  return text.includes("\0") && (text.includes(UNDECODABLE) || text.includes("\0\0\0\0"));
}

/** The whole lines of text before and after a binary stretch. */
function textAround(text: string): [string, string] {
  const first = text.search(/[\0\ufffd]/);
  const last = Math.max(text.lastIndexOf("\0"), text.lastIndexOf(UNDECODABLE));
  return [text.slice(0, text.lastIndexOf("\n", first) + 1), text.endsWith("\n") ? text.slice(last + 1) : ""];
}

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
