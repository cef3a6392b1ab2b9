/** An expected failure. Its `error` names the cause and, where there is one, the remedy. */
export interface Failure<E = string> {
  readonly ok: false;
  readonly error: E;
}

export type Result<T, E = string> = { readonly ok: true; readonly value: T } | Failure<E>;

/** A result whose failure may say that another try could succeed. */
export type Retryable<T> = Result<T> & { readonly isTransient?: boolean };
