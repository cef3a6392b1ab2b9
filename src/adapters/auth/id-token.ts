import { parseObject } from "../../domain/json.js";
import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";

interface Expected {
  readonly issuerOrigin: string;
  readonly clientId: string;
  readonly nonce: string;
}

const CLOCK_SKEW_MS = 300_000;

/**
 * Checks that an ID token answers this very sign-in. It came straight from the token endpoint, so TLS vouches for it
 * in place of its signature (OpenID Connect Core, 3.1.3.7).
 */
export function checkIdToken(token: string | undefined, expected: Expected): Result<void> {
  const claims = claimsOf(token);
  if (!claims) return fail("the server sent no readable ID token");
  const issuer = String(claims.iss);
  const checks = {
    issuer: URL.canParse(issuer) && new URL(issuer).origin === expected.issuerOrigin,
    audience: [claims.aud].flat().includes(expected.clientId),
    nonce: claims.nonce === expected.nonce,
    expiry: Number(claims.exp) * 1000 > Date.now() - CLOCK_SKEW_MS,
  };
  const wrong = Object.entries(checks).find(([, passed]) => !passed);
  return wrong ? fail(`the ID token has the wrong ${wrong[0]}`) : ok();
}

function claimsOf(token = ""): Record<string, unknown> | undefined {
  return parseObject(Buffer.from(token.split(".")[1] ?? "", "base64url").toString());
}
