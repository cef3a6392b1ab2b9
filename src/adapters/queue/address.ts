import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";

export interface Address {
  /** The URL without its user and password. Messages show only this. */
  readonly label: string;
  readonly host: string;
  readonly port: number;
  readonly db: number;
  readonly secure: boolean;
  readonly username?: string;
  readonly password?: string;
}

const DEFAULT_PORT = 6379;
/** It never quotes the URL, whose password can't be told from the rest once it is malformed. */
const MALFORMED =
  "the queue's URL must be redis://[[user]:password@]host[:port][/db], or rediss:// for TLS. Percent-encode the password.";

export function parseAddress(text: string): Result<Address> {
  try {
    const { protocol, host, hostname, port, pathname, username, password, search, hash } = new URL(text);
    if (!/^rediss?:$/.test(protocol) || !hostname || !/^\/?\d*$/.test(pathname) || search || hash)
      return fail(MALFORMED);
    return ok({
      label: `${protocol}//${host}${pathname}`,
      host: hostname.replace(/^\[|\]$/g, ""),
      port: Number(port || DEFAULT_PORT),
      db: Number(pathname.slice(1)),
      secure: protocol === "rediss:",
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || undefined,
    });
  } catch {
    return fail(MALFORMED);
  }
}

/** The secrets to mask. They include the whole URL, since a short password is not masked by itself. */
export function secretsIn(url: string): string[] {
  const address = parseAddress(url);
  const password = address.ok ? address.value.password : undefined;
  return password ? [url, password, new URL(url).password] : [];
}
