import { randomBytes } from "node:crypto";
import {
  auth,
  discoverOAuthProtectedResourceMetadata,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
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
import { errorMessageOf, invalidFields } from "./error-message.js";
import { checkIssuer } from "./issuer.js";
import { isUnusableReply, withRepairedReplies } from "./oauth-replies.js";
import { STATELESS_REVISION } from "./protocol.js";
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
/** Nothing listens here: the user pastes the redirect address, as for a provider's sign-in. */
const REDIRECT_URL = "http://127.0.0.1:53124/callback";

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
  const signIn = await authorize(url, wantedScope, io, secureFetch(fetch)).catch((error) => fail(explain(error)));
  if (!signIn.ok) return signIn;
  const saved = await credentials.update(key, async () => signIn);
  return saved.ok ? ok() : saved;
}

function explain(error: unknown): string {
  const cause = oneLine(printable(errorMessageOf(error) || "the server refused"), 500);
  return isUnusableReply(error) ? `${cause}; ${UNUSABLE_REPLY_REMEDY}` : cause;
}

/** A fetch that refuses unencrypted endpoints, and has a timeout. */
function secureFetch(fetch: Fetch): FetchLike {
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
  const flow = new OAuthFlow(discovery);
  const metadata = discovery.authorizationServerMetadata;
  if (metadata && !metadata.registration_endpoint) flow.client = await askForClient(io);

  const scopes = new Set(`${scope ?? ""} ${wantedScope ?? ""}`.match(/\S+/g));
  const options = { serverUrl, scope: [...scopes].join(" "), fetchFn };
  await auth(flow, options);
  const page = secureEndpoint(flow.authorizationUrl);
  if (!page.ok) return page;

  const title = `Sign in to ${serverUrl.host}`;
  const redirect = await askForRedirect(io, { title, page: page.value, wanted: "that address", state: flow.state() });
  if (!redirect.ok) return redirect;
  const issued = checkIssuer(redirect.value.issuer, discovery);
  if (!issued.ok) return issued;

  await auth(flow, { ...options, authorizationCode: redirect.value.code });
  const { granted, client } = flow;
  if (!granted || !client) return fail("the server issued no token");
  return ok({ ...tokenFields(granted), serverUrl: serverUrl.href, client, discovery, wantedScope });
}

/** Sends a request without a token. Its rejection names the metadata address and the scope. */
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

/** The state of one sign-in, as the SDK requires it. It is never stored. */
class OAuthFlow implements OAuthClientProvider {
  readonly redirectUrl = REDIRECT_URL;
  readonly clientMetadata = {
    client_name: "indusagi",
    // OpenID servers otherwise assume a web app, and refuse it a loopback redirect.
    application_type: "native",
    redirect_uris: [REDIRECT_URL],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
  client: OAuthClientInformationMixed | undefined;
  granted: OAuthTokens | undefined;
  authorizationUrl = "";

  readonly #state = randomBytes(32).toString("base64url");
  #verifier = "";

  constructor(private readonly discovery: OAuthDiscoveryState) {}

  state = () => this.#state;
  discoveryState = () => this.discovery;
  clientInformation = () => this.client;
  codeVerifier = () => this.#verifier;
  tokens = () => undefined;

  saveClientInformation(client: OAuthClientInformationMixed): void {
    this.client = client;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  saveTokens(tokens: OAuthTokens): void {
    this.granted = tokens;
  }

  redirectToAuthorization(url: URL): void {
    this.authorizationUrl = url.href;
  }
}
