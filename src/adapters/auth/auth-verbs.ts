import { fail, ok } from "../../domain/result.js";
import type { AuthIo, StoredCredential } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { Locator } from "../base/locator.js";
import { firstSet } from "../models/environment.js";
import { providerTable } from "../models/providers.js";
import { storeApiKey } from "../stores/credential-store.js";
import { browserLogin } from "./browser-login.js";
import { oauthClient } from "./oauth-clients.js";
import { refreshCredential, type SignInServices } from "./refresh.js";
import { nonEmptyText } from "./token-endpoint.js";

export interface AuthServices extends SignInServices {
  readonly locator: Locator;
  readonly env: Environment;
  readonly signInToMcp?: (serverId: string, io: AuthIo) => Promise<Result<void>>;
}

interface VerbRequest {
  /** A provider id or `mcp:<server id>`. Empty only for `status`. */
  readonly target: string;
  readonly wantsApiKey: boolean;
  readonly stored: Readonly<Record<string, StoredCredential>>;
  readonly io: AuthIo;
  readonly services: AuthServices;
}

/** Each gives the lines that report its success. */
export const VERBS = new Map<string, (request: VerbRequest) => Promise<Result<string[]>>>([
  ["login", login],
  ["refresh", refresh],
  ["status", status],
  ["logout", logout],
]);

const MCP_PREFIX = "mcp:";

async function login(request: VerbRequest): Promise<Result<string[]>> {
  const { target, wantsApiKey, stored, io, services } = request;
  if (isServer(target)) return loginToServer(request);
  const client = oauthClient(target, services.providers);
  if (wantsApiKey || !client) return loginWithKey(request);
  if (!client.clientId && !client.registrationId) {
    io.print(`Browser sign-in to ${target} needs a client id of your own, as providers.${target}.oauth.clientId in`);
    io.print(
      `${services.locator.settingsPath()}. Subscriptions work only in the vendor's apps; an API key works here.`,
    );
    return loginWithKey(request);
  }

  const earlier = stored[target];
  const issuedId = earlier?.tokenUrl === client.tokenUrl ? nonEmptyText(earlier.clientId) : undefined;
  const credential = await browserLogin({ ...client, clientId: client.clientId ?? issuedId }, io, services);
  if (!credential.ok) return fail(`Sign-in failed: ${credential.error}. Nothing was stored.`);
  const saved = await services.store.update(target, async () => credential);
  return saved.ok ? ok([`Signed in to ${target}.`, ...overriding(target, services)]) : saved;
}

async function loginWithKey({ target, io, services }: VerbRequest): Promise<Result<string[]>> {
  const saved = await storeApiKey(services.store, target, await io.ask(`API key for ${target}: `, { secret: true }));
  return saved.ok ? ok([`Stored the API key for ${target}.`, ...overriding(target, services)]) : saved;
}

async function loginToServer({ target, wantsApiKey, io, services }: VerbRequest): Promise<Result<string[]>> {
  if (wantsApiKey) return fail("An MCP server's key goes in its `headers` or `env`, in the settings.");
  if (!services.signInToMcp) return fail("Signing in to MCP servers is not available here.");
  const signedIn = await services.signInToMcp(target.slice(MCP_PREFIX.length), io);
  return signedIn.ok ? ok([`Signed in to ${target}.`]) : signedIn;
}

async function refresh({ target, stored, services }: VerbRequest): Promise<Result<string[]>> {
  if (isServer(target)) return fail("An MCP server's token is refreshed when the server is used.");
  if (stored[target]?.type === "api-key") return fail(`${target} has an API key, which needs no refresh.`);
  const refreshed = await refreshCredential(target, services, () => true);
  return refreshed.ok ? ok([`Refreshed ${target}: ${describe(refreshed.value)}`]) : refreshed;
}

async function status({ target, stored, services }: VerbRequest): Promise<Result<string[]>> {
  const targets = target ? [target] : Object.keys(stored).sort();
  if (targets.length === 0) return ok(["No credentials are stored. Run `indusagi auth login <provider>`."]);
  return ok(targets.flatMap((id) => [`${id}: ${describe(stored[id])}`, ...overriding(id, services)]));
}

async function logout({ target, stored, services }: VerbRequest): Promise<Result<string[]>> {
  if (!stored[target]) return ok([`Nothing is stored for ${target}.`]);
  const removed = await services.store.update(target, async () => ok(undefined));
  return removed.ok ? ok([`Removed the credential for ${target}.`]) : removed;
}

function describe(credential: StoredCredential | undefined): string {
  if (!credential) return "no stored credential";
  if (credential.type === "api-key") return "API key";
  return `${freshness(credential)}, ${credential.refreshToken ? "refreshable" : "no-refresh"}`;
}

function freshness({ expiresAt }: StoredCredential): string {
  if (expiresAt === undefined) return "no expiry recorded";
  const leftMs = expiresAt - Date.now();
  return leftMs > 0 ? `valid for ~${Math.max(1, Math.round(leftMs / 60_000))} min` : "expired";
}

function overriding(provider: string, services: AuthServices): string[] {
  const variables = providerTable(services.providers).find(({ id }) => id === provider)?.keyVariables;
  const set = variables?.find((name) => firstSet(services.env, [name]));
  return set ? [`  ${set} is set, and is used before anything stored.`] : [];
}

export function isServer(target: string): boolean {
  return target.startsWith(MCP_PREFIX) && target !== MCP_PREFIX;
}
