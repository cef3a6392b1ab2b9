import type { Environment } from "../../ports/io.js";
import type { SecretFile, SecretFiles } from "../../ports/secrets.js";
import { isEnvFile, parseEnvFile } from "../secrets/env-file.js";
import { KnownSecrets } from "../secrets/known-secrets.js";
import { MaskedStream } from "../secrets/masked-stream.js";
import { MASK, MaskedText } from "../secrets/masked-text.js";
import { SecretFinder } from "../secrets/secret-finder.js";
import { merged, replaceSpans } from "../secrets/span.js";

export { MASK };

/** Shorter values are too likely to occur by chance. */
const MIN_SECRET_LENGTH = 16;

/** Hides secrets in text: the values that it has learned, and whatever is secret by its name or its shape. */
export class SecretMask {
  readonly #known = new KnownSecrets();
  readonly #finder = new SecretFinder(this.#known);

  constructor(
    secrets: Iterable<string | undefined> = [],
    private readonly files?: SecretFiles,
  ) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string | undefined): void {
    if (secret !== undefined && secret.length >= MIN_SECRET_LENGTH) this.#known.add(secret);
  }

  learnEnvironment(env: Environment): void {
    for (const [name, value = ""] of Object.entries(env)) this.#known.addVariable(name, value);
  }

  learnKeys(text: string): void {
    this.#known.addKeys(text);
  }

  /** Learns the private keys in any file, and the variables in a `.env` file. */
  learnFile({ path, text }: SecretFile): void {
    this.learnKeys(text);
    if (isEnvFile(path)) for (const [name, value] of parseEnvFile(text)) this.#known.addVariable(name, value);
  }

  /** Learns from the files that a tool in this folder, or this command, could show. */
  learnNear(folder: string, command?: string): void {
    for (const file of this.files?.near(folder, command) ?? []) this.learnFile(file);
  }

  learnAt(paths: readonly string[]): void {
    for (const file of this.files?.at(paths) ?? []) this.learnFile(file);
  }

  /** For text from outside. `command` is the one that printed it, if any did. */
  apply(text: string, command?: string): string {
    const printed = command === undefined ? [] : this.#known.findPrintedValues(text, command);
    return replaceSpans(text, merged([...this.#finder.find(text), ...printed]), MASK);
  }

  /**
   * Masks the known values in every string of a JSON value, and gives the same value if it holds none. It doesn't go by
   * name or shape, because such data holds the model's own words and commands, which must stay as they were written.
   */
  applyDeep<T>(value: T): T {
    const json = JSON.stringify(value);
    if (json === undefined || this.#known.findValues(json).length === 0) return value;
    const masked = (text: string) => replaceSpans(text, merged(this.#known.findValues(text)), MASK);
    return JSON.parse(json, (_key, item) => (typeof item === "string" ? masked(item) : item));
  }

  stream(): MaskedStream {
    return new MaskedStream(this.#finder, MASK);
  }

  /** For a file that is to be edited. */
  view(file: SecretFile): MaskedText {
    this.learnFile(file);
    return new MaskedText(file.text, this.#finder.find(file.text));
  }
}
