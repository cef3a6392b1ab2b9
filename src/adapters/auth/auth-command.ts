import { fail, ok } from "../../domain/result.js";
import { revealed } from "../../domain/text/printable.js";
import type { AuthIo, StoredCredential } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { Locator } from "../base/locator.js";
import { storeApiKey } from "./api-key.js";
import { browserLogin } from "./browser-login.js";
import { type KnownProvider, OAUTH_PROVIDERS, oauthClient } from "./oauth-clients.js";
import { nonEmptyText, refreshCredential, type SignInServices } from "./token-endpoint.js";

interface AuthServices extends SignInServices {
  readonly locator: Locator;
  readonly knownProviders: readonly KnownProvider[];
  readonly env: Environment;
  readonly signInToMcp?: (serverId: string, io: AuthIo) => Promise<Result<void>>;
}

interface ActionRequest {
  /** A provider id or `mcp:<server id>`. Empty only for `status`. */
  readonly target: string;
  readonly wantsApiKey: boolean;
  readonly stored: Readonly<Record<string, StoredCredential>>;
  readonly io: AuthIo;
  readonly services: AuthServices;
}

/** Each gives the lines that report its success. */
const ACTIONS = new Map<string, (request: ActionRequest) => Promise<Result<string[]>>>([
  ["login", login],
  ["refresh", refresh],
  ["status", status],
  ["logout", logout],
]);

const MCP_PREFIX = "mcp:";

const HELP = [
  "Usage: indusagi auth <command>",
  "",
  `  login <provider>            Sign in with a browser (${OAUTH_PROVIDERS.join(", ")}), or store an API key.`,
  "  login <provider> --api-key  Store an API key, which is asked for.",
  "  login mcp:<id>              Sign in to a hosted MCP server.",
  "  refresh <provider>          Get a fresh access token now.",
  "  status [provider]           Show what is stored, and how fresh it is.",
  "  logout <provider>           Remove what is stored.",
  "  help                        Show this help.",
];

/** Runs `indusagi auth`, given the words after `auth`. Returns 0, 1 for a failure, or 2 for bad usage. */
export async function authCommand(argv: readonly string[], io: AuthIo, services: AuthServices): Promise<number> {
  const [name = "", ...rest] = argv;
  const wantsHelp = name === "help" || argv.includes("--help") || argv.includes("-h");
  if (wantsHelp || !name) return report(io.print.bind(io), HELP, wantsHelp ? 0 : 2);

  // No message repeats an argument, since a misplaced one may be a key.
  const failWith = (code: number, ...lines: string[]) => report(io.warn.bind(io), lines, code);
  const action = ACTIONS.get(name);
  if (!action) return failWith(2, "Unknown auth command.", ...HELP);
  const words = name === "login" ? rest.filter((word) => word !== "--api-key") : rest;
  const [target = ""] = words;
  if (words.length > 1 || target.startsWith("-")) {
    return failWith(2, `auth ${name} takes one provider. A key is asked for, and never taken as an argument.`);
  }

  const stored = await services.store.readAll();
  if (!stored.ok) return failWith(1, stored.error);
  const ids = services.knownProviders.map(({ id }) => id);
  const isKnown = ids.includes(target) || isMcpServer(target) || (name !== "login" && target in stored.value);
  if (!isKnown && (target || name !== "status")) {
    return failWith(2, `auth ${name} needs one of these: ${ids.join(", ")}, mcp:<id>.`);
  }

  const outcome = await action({ target, wantsApiKey: words.length < rest.length, stored: stored.value, io, services });
  return outcome.ok ? report(io.print.bind(io), outcome.value, 0) : failWith(1, outcome.error);
}

function report(write: (line: string) => void, lines: readonly string[], code: number): number {
  for (const line of lines) write(revealed(line));
  return code;
}

async function login(request: ActionRequest): Promise<Result<string[]>> {
  const { target, wantsApiKey, stored, io, services } = request;
  if (isMcpServer(target)) return loginToMcpServer(request);
  const client = oauthClient(target, services.providers);
  if (wantsApiKey || !client) return loginWithKey(request);
  if (!client.clientId && !client.registrationId) {
    const path = services.locator.settingsPath();
    io.print(`Browser sign-in to ${target} needs a client id of your own, as providers.${target}.oauth.clientId in`);
    io.print(`${path}. Subscriptions work only in the vendor's apps; an API key works here.`);
    return loginWithKey(request);
  }

  const earlier = stored[target];
  const issuedId = earlier?.tokenUrl === client.tokenUrl ? nonEmptyText(earlier.clientId) : undefined;
  const credential = await browserLogin({ ...client, clientId: client.clientId ?? issuedId }, io, services);
  if (!credential.ok) return fail(`Sign-in failed: ${credential.error}. Nothing was stored.`);
  const saved = await services.store.update(target, async () => credential);
  return saved.ok ? ok([`Signed in to ${target}.`, ...overrideNotice(target, services)]) : saved;
}

async function loginWithKey({ target, io, services }: ActionRequest): Promise<Result<string[]>> {
  const saved = await storeApiKey(services.store, target, await io.ask(`API key for ${target}: `, { secret: true }));
  return saved.ok ? ok([`Stored the API key for ${target}.`, ...overrideNotice(target, services)]) : saved;
}

async function loginToMcpServer({ target, wantsApiKey, io, services }: ActionRequest): Promise<Result<string[]>> {
  if (wantsApiKey) return fail("An MCP server's key goes in its `headers` or `env`, in the settings.");
  if (!services.signInToMcp) return fail("Signing in to MCP servers is not available here.");
  const signedIn = await services.signInToMcp(target.slice(MCP_PREFIX.length), io);
  return signedIn.ok ? ok([`Signed in to ${target}.`]) : signedIn;
}

async function refresh({ target, stored, services }: ActionRequest): Promise<Result<string[]>> {
  if (isMcpServer(target)) return fail("An MCP server's token is refreshed when the server is used.");
  if (stored[target]?.type === "api-key") return fail(`${target} has an API key, which needs no refresh.`);
  const refreshed = await refreshCredential(target, services, () => true);
  return refreshed.ok ? ok([`Refreshed ${target}: ${describe(refreshed.value)}`]) : refreshed;
}

async function status({ target, stored, services }: ActionRequest): Promise<Result<string[]>> {
  const targets = target ? [target] : Object.keys(stored).sort();
  if (targets.length === 0) return ok(["No credentials are stored. Run `indusagi auth login <provider>`."]);
  return ok(targets.flatMap((id) => [`${id}: ${describe(stored[id])}`, ...overrideNotice(id, services)]));
}

async function logout({ target, stored, services }: ActionRequest): Promise<Result<string[]>> {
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

function overrideNotice(provider: string, services: AuthServices): string[] {
  const variables = services.knownProviders.find(({ id }) => id === provider)?.keyVariables;
  const set = variables?.find((name) => services.env[name]?.trim());
  return set ? [`  ${set} is set, and is used before anything stored.`] : [];
}

function isMcpServer(target: string): boolean {
  return target.startsWith(MCP_PREFIX) && target !== MCP_PREFIX;
}
