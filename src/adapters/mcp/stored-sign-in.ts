import type { OAuthDiscoveryState } from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { StoredCredential } from "../../ports/credentials.js";

/** A hosted server's entry in the credential store. */
export interface StoredSignIn extends StoredCredential {
  /** The only address that may receive these tokens. */
  readonly serverUrl: string;
  readonly client: OAuthClientInformationMixed;
  /** Kept from the sign-in, so that a server can't later send the refresh token elsewhere. */
  readonly discovery: OAuthDiscoveryState;
  /** The scope that the server last reported as missing, for the next sign-in to request. */
  readonly wantedScope?: string;
}

export function credentialKey(serverId: string): string {
  return `mcp:${serverId}`;
}

/** Two projects may give one id to different servers. */
export function signInFor(url: URL, stored: StoredCredential | undefined): StoredSignIn | undefined {
  return stored?.serverUrl === url.href && stored.client && stored.discovery ? (stored as StoredSignIn) : undefined;
}

export function tokenFields({ access_token, refresh_token, expires_in }: OAuthTokens): StoredCredential {
  const now = Date.now();
  return {
    accessToken: access_token,
    refreshToken: refresh_token,
    expiresAt: expires_in === undefined ? undefined : now + expires_in * 1000,
    updatedAt: now,
  };
}
