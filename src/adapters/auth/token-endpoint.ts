import { fail, messageOf, ok } from "../../domain/result.js";
import { SecretMask } from "../../domain/safety/secret-mask.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { StoredCredential } from "../../ports/credentials.js";
import type { Result } from "../../ports/result.js";
import type { Fetch } from "../http/fetch.js";
import type { OAuthClient } from "./oauth-clients.js";

export interface Tokens {
  readonly credential: StoredCredential;
  readonly idToken?: string;
  readonly scope?: string;
}

type Grant = Readonly<Record<string, string>> & { readonly client_id: string };
type Reply = Readonly<Record<string, unknown>>;

/** Shorter than the time that other processes wait for the store's lock. */
const TIMEOUT_MS = 20_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function checkEndpoint(address: string): Result<URL> {
  if (!URL.canParse(address)) return fail("a sign-in address in the settings is not a URL");
  const url = new URL(address);
  const isPrivate = url.protocol === "https:" || LOOPBACK.test(url.hostname);
  return isPrivate ? ok(url) : fail(`${url.origin} would carry tokens unencrypted; use https`);
}

/** Trades a code or a refresh token for tokens. No failure quotes a secret. */
export async function requestTokens(fetch: Fetch, client: OAuthClient, grant: Grant): Promise<Result<Tokens>> {
  const url = checkEndpoint(client.tokenUrl);
  if (!url.ok) return url;
  const { host } = url.value;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(url.value, { method: "POST", ...encode(client, grant), redirect: "error", signal });
    const reply: Reply = Object(await response.json().catch(() => undefined));
    if (!response.ok) return fail(`${host} answered ${response.status}${complaint(reply, grant)}`);
    const accessToken = textOf(reply.access_token);
    if (!accessToken || !/^[!-~]+$/.test(accessToken)) return fail(`${host} sent no usable access token`);

    const refreshToken = textOf(reply.refresh_token) ?? grant.refresh_token;
    const lifetimeSecs = Number(reply.expires_in ?? Number.NaN);
    const updatedAt = Date.now();
    const credential = {
      accessToken,
      ...(refreshToken && { refreshToken }),
      ...(Number.isFinite(lifetimeSecs) && { expiresAt: updatedAt + Math.round(lifetimeSecs * 1000) }),
      updatedAt,
      clientId: grant.client_id,
      tokenUrl: client.tokenUrl,
    };
    return ok({ credential, idToken: textOf(reply.id_token), scope: textOf(reply.scope) });
  } catch (thrown) {
    return fail(signal.aborted ? `${host} did not answer in ${TIMEOUT_MS / 1000} seconds` : messageOf(thrown));
  }
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function encode({ encoding, headers, resource }: OAuthClient, grant: Grant) {
  const fields = { ...grant, ...(resource && { resource }) };
  const [type, body] =
    encoding === "json"
      ? ["application/json", JSON.stringify(fields)]
      : ["application/x-www-form-urlencoded", new URLSearchParams(fields).toString()];
  return { headers: { ...headers, accept: "application/json", "content-type": type }, body };
}

/** Reads both OAuth's error fields and the vendors' `{error: {message}}`. A server may quote what it was sent. */
function complaint({ error, error_description }: Reply, grant: Grant): string {
  const said = [error, Object(error).message, error_description].filter(textOf).join(": ");
  const mask = new SecretMask([grant.refresh_token, grant.code, grant.code_verifier]);
  return said && ` (${oneLine(mask.apply(printable(said)), 300)})`;
}
