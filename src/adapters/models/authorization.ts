import { fail } from "../../domain/result.js";
import type { ProviderSecret } from "../../ports/credentials.js";
import type { ModelFailure } from "../../ports/model.js";
import type { Remedy } from "../../ports/remedy.js";
import type { Result } from "../../ports/result.js";

export type HeaderTable = Readonly<Record<string, string>>;

/** The endpoint and the credential for one request. */
export interface Authorization {
  /** With no final slash. */
  readonly baseUrl: string;
  readonly secret?: ProviderSecret;
  /** For a scheme that signs the request itself. Returns all the headers to send. */
  readonly sign?: (url: URL, headers: HeaderTable, body: Uint8Array) => Promise<HeaderTable>;
}

/** A cloud's own sign-in. It caches its tokens between requests. */
export type CloudSignIn = (baseUrl: string) => Promise<Result<Authorization, ModelFailure>>;

export function fatal(message: string, remedy?: Remedy) {
  return fail<ModelFailure>({ kind: "fatal", message, ...(remedy && { remedy }) });
}

export function transient(message: string) {
  return fail<ModelFailure>({ kind: "transient", message });
}
