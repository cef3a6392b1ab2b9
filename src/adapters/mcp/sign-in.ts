import {
  auth,
  discoverOAuthProtectedResourceMetadata,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthClientInformationMixed } from "@modelcontextprotocol/sdk/shared/auth.js";
import { type FetchLike, fetchWithinOrigin } from "@modelcontextprotocol/sdk/shared/transport.js";
import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { AuthIo, CredentialStore } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { Fetch } from "../base/http/fetch.js";
import { withWebResponses } from "../base/http/web-fetch.js";
import { askForRedirect, secureEndpoint } from "../base/oauth.js";
import { isUnusableReply, withRepairedReplies } from "./oauth-replies.js";
import { invalidFields, plainMessageOf } from "./plain-message.js";
import { STATELESS_REVISION } from "./revision.js";
import { REDIRECT_URL, SignInAttempt } from "./sign-in-attempt.js";
import { credentialKey, type StoredSignIn, signInFor, tokenFields } from "./stored-sign-in.js";
import { expandVariables } from "./variables.js";

const REQUEST_TIMEOUT_MS = 30_000;
const UNUSABLE_REPLY_REMEDY =
  "report this to whoever runs the server, or give it a token through an Authorization header in its settings";

/** A request for the tool list in each kind of revision, because a server may check the form before the token. */
const CHALLENGE_REQUESTS = [
  { headers: {}, params: {} },
  {
    headers: { "mcp-protocol-version": STATELESS_REVISION, "mcp-method": "tools/list" },
    params: {
      _meta: {
        "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
      },
    },
  },
] as const;

export interface SignInOptions {
  readonly server: McpServerSettings;
  readonly io: AuthIo;
  readonly credentials: CredentialStore;
  readonly fetch: Fetch;
  readonly env: Environment;
}

/** OAuth with PKCE, for a hosted server. An earlier sign-in stays in place unless this one succeeds. */
export async function signInToMcp({ server, io, credentials, fetch, env }: SignInOptions): Promise<Result<void>> {
  if (!("url" in server)) return fail(`${server.id} is a local server, which takes its keys from its env setting`);
  const expanded = expandVariables({ id: server.id, url: server.url }, env);
  if (!expanded.ok) return expanded;
  const url = new URL(expanded.value.server.url);
  const stored = await credentials.readAll();
  if (!stored.ok) return stored;

  const key = credentialKey(server.id);
  const wantedScope = signInFor(url, stored.value[key])?.wantedScope;
  const signIn = await authorize(url, wantedScope, io, guarded(fetch)).catch((error) => fail(explain(error)));
  if (!signIn.ok) return signIn;
  const saved = await credentials.update(key, async () => signIn);
  return saved.ok ? ok() : saved;
}

function explain(error: unknown): string {
  const cause = oneLine(printable(plainMessageOf(error) || "the server refused"), 500);
  return isUnusableReply(error) ? `${cause}; ${UNUSABLE_REPLY_REMEDY}` : cause;
}

/** No step of a sign-in may travel unencrypted, or wait for ever. */
function guarded(fetch: Fetch): FetchLike {
  const webFetch = withWebResponses(fetch);
  return async (target, init) => {
    const endpoint = secureEndpoint(String(target));
    if (!endpoint.ok) throw new Error(endpoint.error);
    return webFetch(target, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  };
}

async function authorize(
  serverUrl: URL,
  wantedScope: string | undefined,
  io: AuthIo,
  fetch: FetchLike,
): Promise<Result<StoredSignIn>> {
  const { resourceMetadataUrl, scope } = await challenge(serverUrl, fetch);
  const fetchFn = withRepairedReplies(fetch);
  const discovery = await discover(serverUrl, resourceMetadataUrl, fetchFn);
  const attempt = new SignInAttempt(discovery);
  const metadata = discovery.authorizationServerMetadata;
  if (metadata && !metadata.registration_endpoint) attempt.client = await askForClient(io);

  const scopes = new Set(`${scope ?? ""} ${wantedScope ?? ""}`.match(/\S+/g));
  const options = { serverUrl, scope: [...scopes].join(" "), fetchFn };
  await auth(attempt, options);
  const page = secureEndpoint(attempt.authorizationUrl);
  if (!page.ok) return page;

  const title = `Sign in to ${serverUrl.host}`;
  const redirect = await askForRedirect(io, {
    title,
    page: page.value,
    wanted: "that address",
    state: attempt.state(),
  });
  if (!redirect.ok) return redirect;

  await auth(attempt, { ...options, authorizationCode: redirect.value.code });
  const { granted, client } = attempt;
  if (!granted || !client) return fail("the server issued no token");
  return ok({ ...tokenFields(granted), serverUrl: serverUrl.href, client, discovery, wantedScope });
}

/** A refusal says where to sign in, and for what. */
async function challenge(url: URL, fetch: FetchLike): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  for (const { headers, params } of CHALLENGE_REQUESTS) {
    const response = await fetchWithinOrigin(fetch)(url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "tools/list", params }),
    });
    await response.body?.cancel();
    if (response.status !== 400) return extractWWWAuthenticateParams(response);
  }
  return {};
}

async function discover(serverUrl: URL, resourceMetadataUrl: URL | undefined, fetchFn: FetchLike) {
  const discovery = await discoverOAuthServerInfo(serverUrl, { resourceMetadataUrl, fetchFn });
  if (!discovery.resourceMetadata && !discovery.authorizationServerMetadata) {
    // The SDK treats invalid metadata as absent, and would go on to guess the endpoints.
    await discoverOAuthProtectedResourceMetadata(serverUrl, { resourceMetadataUrl }, fetchFn).catch((error) => {
      if (invalidFields(error)) throw error;
    });
  }
  return discovery;
}

async function askForClient(io: AuthIo): Promise<OAuthClientInformationMixed> {
  io.print(`This server needs an OAuth app of your own. Register one with the redirect address ${REDIRECT_URL}`);
  const id = (await io.ask("Client id: ")).trim();
  if (id === "") throw new Error("no client id was given");
  const secret = (await io.ask("Client secret, if it has one: ", { secret: true })).trim();
  return { client_id: id, client_secret: secret || undefined };
}
