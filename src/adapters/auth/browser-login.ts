import { createHash, randomBytes, randomUUID } from "node:crypto";
import { join } from "node:path";
import { parseObject } from "../../domain/json.js";
import { fail, ok } from "../../domain/result.js";
import type { AuthIo, StoredCredential } from "../../ports/credentials.js";
import type { Result } from "../../ports/result.js";
import { StoredList } from "../base/files/stored-list.js";
import type { Fetch } from "../base/http/fetch.js";
import { BRAND, type Locator } from "../base/locator.js";
import { askForRedirect, secureEndpoint } from "../base/oauth.js";
import type { OAuthClient } from "./oauth-clients.js";
import { requestTokens, type Tokens } from "./token-endpoint.js";

const CLOCK_SKEW_MS = 300_000;

/** The one-time values that tie a redirect and its tokens to this sign-in. */
interface OneTimeValues {
  readonly verifier: string;
  readonly state: string;
  readonly nonce: string;
}

/** The authorization-code flow with PKCE. The user pastes the redirect, so it works over SSH and opens no port. */
export async function browserLogin(
  client: OAuthClient,
  io: AuthIo,
  { fetch, locator }: { fetch: () => Promise<Fetch>; locator: Locator },
): Promise<Result<StoredCredential>> {
  const random = () => randomBytes(32).toString("base64url");
  const oneTime = { verifier: random(), state: random(), nonce: random() };
  const url = await authorizationUrl(client, oneTime, locator);
  if (!url.ok) return url;

  const wanted = client.clientId ? "that address, or the code" : "that whole address";
  const redirect = await askForRedirect(io, { title: client.label, page: url.value, wanted, state: oneTime.state });
  if (!redirect.ok) return redirect;
  const clientId = client.clientId ?? redirect.value.clientId;
  if (!clientId) return fail("the whole address is needed, since it holds the client id that was issued");

  const tokens = await requestTokens(await fetch(), client, {
    grant_type: "authorization_code",
    code: redirect.value.code,
    code_verifier: oneTime.verifier,
    redirect_uri: client.redirectUri,
    client_id: clientId,
    ...(client.repeatsState && { state: oneTime.state }),
  });
  return tokens.ok ? accept(tokens.value, client, clientId, oneTime.nonce) : tokens;
}

async function authorizationUrl(client: OAuthClient, oneTime: OneTimeValues, locator: Locator): Promise<Result<URL>> {
  const url = secureEndpoint(client.authorizeUrl);
  if (!url.ok) return url;
  const host = client.registrationId ? await hostId(locator) : ok(undefined);
  if (!host.ok) return host;

  const query = {
    response_type: "code",
    client_id: client.clientId ?? client.registrationId,
    agent_name_hint: client.clientId ? undefined : BRAND.appName,
    ext_agent_host_id: host.value,
    redirect_uri: client.redirectUri,
    resource: client.resource,
    scope: client.scope,
    state: oneTime.state,
    nonce: hasScope(client, "openid") ? oneTime.nonce : undefined,
    code_challenge: createHash("sha256").update(oneTime.verifier).digest("base64url"),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.value.searchParams.set(name, value);
  }
  return url;
}

/** A random name for this installation, the same at every sign-in. */
async function hostId(locator: Locator): Promise<Result<string | undefined>> {
  const ids = new StoredList(join(locator.profileDir(), "host-id.json"));
  const stored = await ids.update((entries) => (entries.length > 0 ? entries : [`urn:uuid:${randomUUID()}`]));
  return stored.ok ? ok((await ids.entries())[0]) : stored;
}

function accept(tokens: Tokens, client: OAuthClient, clientId: string, nonce: string): Result<StoredCredential> {
  const identity = hasScope(client, "openid") ? checkIdToken(tokens, client, clientId, nonce) : ok();
  if (!identity.ok) return identity;
  // A reply that names no scope grants all that was asked for.
  const granted = { scope: tokens.scope ?? client.scope };
  const { neededScope } = client;
  if (neededScope && hasScope(client, neededScope) && !hasScope(granted, neededScope)) {
    return fail(`the account did not grant ${neededScope}, which model calls need. Use --api-key in its place`);
  }
  return ok(tokens.credential);
}

function hasScope({ scope }: { readonly scope: string }, name: string): boolean {
  return scope.split(" ").includes(name);
}

/**
 * Checks that an ID token belongs to this sign-in. It came straight from the token endpoint, so TLS authenticates it
 * in place of its signature (OpenID Connect Core, 3.1.3.7).
 */
function checkIdToken({ idToken = "" }: Tokens, client: OAuthClient, clientId: string, nonce: string): Result<void> {
  const claims = parseObject(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString());
  if (!claims) return fail("the server sent no readable ID token");
  const issuer = String(claims.iss);
  const checks = {
    issuer: URL.canParse(issuer) && new URL(issuer).origin === new URL(client.authorizeUrl).origin,
    audience: [claims.aud].flat().includes(clientId),
    nonce: claims.nonce === nonce,
    expiry: Number(claims.exp) * 1000 > Date.now() - CLOCK_SKEW_MS,
  };
  const wrong = Object.entries(checks).find(([, passed]) => !passed);
  return wrong ? fail(`the ID token has the wrong ${wrong[0]}`) : ok();
}
