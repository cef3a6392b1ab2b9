import { fail, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** An address that may be sent tokens: https, or this machine. */
export function secureEndpoint(address: string): Result<URL> {
  if (!URL.canParse(address)) return fail("a sign-in address in the settings is not a URL");
  const url = new URL(address);
  const isSecure = url.protocol === "https:" || LOOPBACK.test(url.hostname);
  return isSecure ? ok(url) : fail(`${url.origin} would carry tokens unencrypted; use https`);
}
