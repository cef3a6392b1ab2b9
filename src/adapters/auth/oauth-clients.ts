import type { SignIn } from "../../ports/credentials.js";
import type { Settings } from "../../ports/settings.js";

/** A built-in provider, or one that the settings declare. */
export interface KnownProvider {
  readonly id: string;
  readonly name: string;
  readonly baseUrl: string;
  readonly keyVariables: readonly string[];
}

/** How one provider's browser sign-in works. */
export interface OAuthClient {
  /** The user's own. No client id is built in. */
  readonly clientId?: string;
  /** Sent in place of a client id, for a server that issues one on the redirect. */
  readonly registrationId?: string;
  readonly authorizeUrl: string;
  readonly tokenUrl: string;
  readonly redirectUri: string;
  readonly scope: string;
  /** A token without this scope can't call a model. */
  readonly neededScope?: string;
  readonly resource?: string;
  readonly encoding: "form" | "json";
  readonly headers?: Readonly<Record<string, string>>;
  /** The token endpoint wants `state` again with the code. */
  readonly repeatsState?: boolean;
  /** The title that the user is shown. */
  readonly label: string;
}

const CLIENTS: Readonly<Record<string, OAuthClient>> = {
  anthropic: {
    authorizeUrl: "https://platform.claude.com/oauth/authorize",
    tokenUrl: "https://api.anthropic.com/v1/oauth/token",
    redirectUri: "https://platform.claude.com/oauth/code/callback",
    scope: "user:profile user:inference",
    encoding: "json",
    headers: { "anthropic-beta": "oauth-2025-04-20" },
    repeatsState: true,
    label: "Sign in to Anthropic",
  },
  openai: {
    registrationId: "dynamic_agent_client",
    authorizeUrl: "https://auth.openai.com/api/accounts/authorize",
    tokenUrl: "https://auth.openai.com/api/accounts/oauth/token",
    redirectUri: "http://127.0.0.1:1455/auth/callback",
    scope: "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
    neededScope: "chatgpt.tokens.use.direct",
    resource: "https://api.openai.com/v1",
    encoding: "form",
    label: "Continue with ChatGPT",
  },
};

export const OAUTH_PROVIDERS: readonly string[] = Object.keys(CLIENTS);

export function oauthClient(provider: string, providers: Settings["providers"]): OAuthClient | undefined {
  const client = Object.hasOwn(CLIENTS, provider) ? CLIENTS[provider] : undefined;
  return client && { ...client, ...providers?.[provider]?.oauth };
}

/** The forms of `auth login` that make a provider usable with no other setup. */
export function availableSignIns(known: readonly KnownProvider[], providers: Settings["providers"]): SignIn[] {
  const rows = known.filter(({ baseUrl, keyVariables }) => baseUrl && keyVariables.length > 0);
  return rows.flatMap(({ id, name }) => {
    const client = oauthClient(id, providers);
    const methods: SignIn["method"][] =
      client?.clientId || client?.registrationId ? ["browser", "api-key"] : ["api-key"];
    return methods.map((method) => ({ provider: id, name, method }));
  });
}
