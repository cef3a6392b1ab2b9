import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Result } from "../../ports/result.js";
import { StoredList } from "../base/files/stored-list.js";
import type { SourceFile } from "./layer.js";

/** The files of one project that the user trusts, each by its path and the hash of its content. */
export class TrustStore {
  readonly #list: StoredList;

  constructor(stateDir: string) {
    this.#list = new StoredList(join(stateDir, "trust.json"));
  }

  async has(file: SourceFile): Promise<boolean> {
    const entries = await this.#list.entries();
    return entries.length > 0 && entries.includes(fingerprint(file));
  }

  /** Earlier contents stay trusted, so that switching branches doesn't ask again. */
  add(files: readonly SourceFile[]): Promise<Result<void>> {
    return this.#list.update((entries) => [...entries, ...files.map(fingerprint)]);
  }
}

function fingerprint({ path, text }: SourceFile): string {
  const hash = createHash("sha256").update(text.ok ? text.value : "");
  return `${hash.digest("hex")} ${path}`;
}
