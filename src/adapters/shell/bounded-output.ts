import { head, tail } from "../../domain/text/clip.js";
import { SpillFile } from "./spill-file.js";

const MAX_CHARACTERS = 24_000;
/** The end gets the rest, since that is where failures are summed up. */
const HEAD_CHARACTERS = 8000;

interface Overflow {
  readonly head: string;
  readonly file: SpillFile;
}

/** Text since the last `take`. Past the limit only its two ends stay in memory, and the whole goes to a file. */
export class BoundedOutput {
  readonly #spillDir: string;
  #latest = "";
  #length = 0;
  #overflow: Overflow | undefined;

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
    const text = this.#overflow ? this.#bothEnds(this.#overflow) : this.#latest;
    this.#latest = "";
    this.#length = 0;
    this.#overflow = undefined;
    return text;
  }

  #bothEnds(overflow: Overflow): string {
    const note = (cut: number) => `\n[${cut} characters cut. ${overflow.file.whereToRead()}]\n`;
    const end = tail(this.#latest, MAX_CHARACTERS - overflow.head.length - note(this.#length).length);
    return overflow.head + note(this.#length - overflow.head.length - end.length) + end;
  }
}
