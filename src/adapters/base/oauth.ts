import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { AuthIo } from "../../ports/credentials.js";
import type { Result } from "../../ports/result.js";

export interface Redirect {
  readonly code: string;
  /** Present if the server issued one during the sign-in. */
  readonly clientId?: string;
  /** The service that says it issued the code (RFC 9207). */
  readonly issuer?: string;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Sends the user to `page`, and reads the redirect that they paste. `wanted` says what to paste. */
export async function askForRedirect(
  io: AuthIo,
  { title, page, wanted, state }: { title: string; page: URL; wanted: string; state: string },
): Promise<Result<Redirect>> {
  io.print(`${title}: open this address in a browser.`);
  io.print(page.href);
  io.print("The browser may end on a page that doesn't load. That is expected: copy its address.");
  return readRedirect(await io.ask(`Paste ${wanted}: `), state);
}

/** Reads what the user pasted: the redirect's URL, a bare code, or `code#state`. */
function readRedirect(pasted: string, state: string): Result<Redirect> {
  const [address = "", fragment] = pasted.trim().split("#");
  if (!address) return fail("nothing was pasted");
  const foreign = fail("its state doesn't match, so what was pasted belongs to another sign-in");
  if (!/\?|:\/\/|(^|&)code=/.test(address)) return fragment && fragment !== state ? foreign : ok({ code: address });

  const query = new URLSearchParams(address.slice(address.indexOf("?") + 1));
  const refusal = query.get("error_description") ?? query.get("error");
  if (refusal) return fail(`the provider refused (${oneLine(printable(refusal), 300)})`);
  const code = query.get("code");
  if (!code) return fail("that address holds no code; paste the one that the browser ends on");
  if ((query.get("state") ?? fragment) !== state) return foreign;
  return ok({ code, clientId: query.get("client_id") || undefined, issuer: query.get("iss") ?? undefined });
}

/** An address that may be sent tokens: https, or this machine. */
export function secureEndpoint(address: string): Result<URL> {
  if (!URL.canParse(address)) return fail("a sign-in address in the settings is not a URL");
  const url = new URL(address);
  const isSecure = url.protocol === "https:" || LOOPBACK.test(url.hostname);
  return isSecure ? ok(url) : fail(`${url.origin} would carry tokens unencrypted; use https`);
}
