import { randomBytes } from "node:crypto";
import type { OAuthClientProvider, OAuthDiscoveryState } from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";

/** Nothing listens here: the user carries the redirect back, as for a provider's sign-in. */
export const REDIRECT_URL = "http://127.0.0.1:53124/callback";

/** What the SDK asks us to keep during one sign-in. All of it stays in memory. */
export class SignInAttempt implements OAuthClientProvider {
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
