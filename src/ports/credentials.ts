import type { Result, Retryable } from "./result.js";

/** Times are epoch milliseconds. An API key is stored as `accessToken`, with `type: "api-key"`. */
export interface StoredCredential {
  readonly accessToken: string;
  readonly refreshToken?: string;
  readonly expiresAt?: number;
  readonly updatedAt: number;
  readonly type?: "api-key";
  /** Fields that one sign-in needs for itself, such as an issued client id. */
  readonly [extra: string]: unknown;
}

/** Keyed by provider id, or by `mcp:<server id>`. */
export interface CredentialStore {
  readAll(): Promise<Result<Readonly<Record<string, StoredCredential>>>>;
  /**
   * Replaces one entry, or removes it on undefined, under a lock that other processes respect. Nothing is written if
   * `change` fails or the store is corrupt.
   */
  update(
    key: string,
    change: (current: StoredCredential | undefined) => Promise<Result<StoredCredential | undefined>>,
  ): Promise<Result<StoredCredential | undefined>>;
}

export interface ProviderSecret {
  readonly kind: "api-key" | "oauth";
  readonly value: string;
}

/** Stored credentials, as model calls use them. */
export interface SecretSource {
  has(provider: string): Promise<boolean>;
  /** Refreshes a token that is about to expire. */
  current(provider: string, signal: AbortSignal): Promise<Retryable<ProviderSecret | undefined>>;
}

/** One form of `auth login`. */
export interface SignIn {
  readonly provider: string;
  readonly name: string;
  readonly method: "browser" | "api-key";
}

/** The terminal, as the `auth` command sees it. */
export interface AuthIo {
  print(line: string): void;
  warn(line: string): void;
  /** Returns `""` at the end of input. A secret answer is not echoed. */
  ask(prompt: string, options?: { readonly secret?: boolean }): Promise<string>;
}
