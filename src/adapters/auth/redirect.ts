import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { Result } from "../../ports/result.js";

export interface Redirect {
  readonly code: string;
  /** Present when the server registered us on the way. */
  readonly clientId?: string;
}

/** Reads what the user pasted: the redirect's URL, a bare code, or `code#state`. */
export function readRedirect(pasted: string, state: string): Result<Redirect> {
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
  return ok({ code, clientId: query.get("client_id") || undefined });
}
