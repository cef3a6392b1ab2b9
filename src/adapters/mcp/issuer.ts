import type { OAuthDiscoveryState } from "@modelcontextprotocol/sdk/client/auth.js";
import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { Result } from "../../ports/result.js";

const MAX_SHOWN_CHARS = 200;

/** Checks a redirect's `iss` (RFC 9207), so that one service's code is never sent to another's token endpoint. */
export function checkIssuer(named: string | undefined, discovery: OAuthDiscoveryState): Result<void> {
  if (named === undefined) {
    const isPromised = Object(discovery.authorizationServerMetadata).authorization_response_iss_parameter_supported;
    return isPromised === true ? fail("what was pasted doesn't name its issuer; paste the whole address") : ok();
  }
  const expected = expectedIssuer(discovery);
  if (withoutEndSlash(named) === withoutEndSlash(expected)) return ok();
  return fail(`the code was issued by ${shown(named)} and not by ${shown(expected)}, so it was not sent`);
}

/** Metadata can claim any issuer. The claim counts if that origin served the metadata, or is the one to get the code. */
function expectedIssuer({ authorizationServerUrl, authorizationServerMetadata }: OAuthDiscoveryState): string {
  if (!authorizationServerMetadata) return authorizationServerUrl;
  const { issuer, token_endpoint } = authorizationServerMetadata;
  const origins = [authorizationServerUrl, token_endpoint].map((address) => new URL(address).origin);
  return URL.canParse(issuer) && origins.includes(new URL(issuer).origin) ? issuer : authorizationServerUrl;
}

function withoutEndSlash(address: string): string {
  return address.replace(/\/$/, "");
}

function shown(address: string): string {
  return oneLine(printable(address), MAX_SHOWN_CHARS);
}
