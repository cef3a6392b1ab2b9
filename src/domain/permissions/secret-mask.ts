/** Stands where a secret was. */
export const MASK = "[masked by indusagi]";

/** Shorter values are too likely to occur by chance. */
const MIN_SECRET_LENGTH = 16;

/** Hides known secret values in text. */
export class SecretMask {
  /** Longest first, so that a secret containing another is hidden whole. */
  #secrets: string[] = [];

  constructor(secrets: Iterable<string | undefined> = []) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string | undefined): void {
    if (secret === undefined || secret.length < MIN_SECRET_LENGTH || this.#secrets.includes(secret)) return;
    this.#secrets = [...this.#secrets, secret].sort((a, b) => b.length - a.length);
  }

  apply(text: string): string {
    return this.#secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  }

  /** Masks every string in a JSON value. Returns the same value if it holds no secret. */
  applyDeep<T>(value: T): T {
    if (this.#secrets.length === 0) return value;
    const json = JSON.stringify(value);
    if (!this.#secrets.some((secret) => json.includes(JSON.stringify(secret).slice(1, -1)))) return value;
    return JSON.parse(json, (_key, item) => (typeof item === "string" ? this.apply(item) : item));
  }

  /** For text that arrives in pieces: `push` holds back an ending that may be the start of a secret. */
  stream(): { push(piece: string): string; flush(): string } {
    let held = "";
    return {
      push: (piece) => {
        const text = this.apply(held + piece);
        const safe = this.#safeLength(text);
        held = text.slice(safe);
        return text.slice(0, safe);
      },
      flush: () => {
        const rest = held;
        held = "";
        return rest;
      },
    };
  }

  #safeLength(text: string): number {
    let safe = text.length;
    for (const secret of this.#secrets) {
      const first = secret.charAt(0);
      let start = text.indexOf(first, text.length - secret.length + 1);
      while (start !== -1 && !secret.startsWith(text.slice(start))) start = text.indexOf(first, start + 1);
      if (start !== -1) safe = Math.min(safe, start);
    }
    return safe;
  }
}
