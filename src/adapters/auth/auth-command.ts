import { revealed } from "../../domain/text/printable.js";
import type { AuthIo } from "../../ports/credentials.js";
import { providerTable } from "../models/providers.js";
import { type AuthServices, isServer, VERBS } from "./auth-verbs.js";
import { OAUTH_PROVIDERS } from "./oauth-clients.js";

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
  const complain = (code: number, ...lines: string[]) => report(io.warn.bind(io), lines, code);
  const verb = VERBS.get(name);
  if (!verb) return complain(2, "Unknown auth command.", ...HELP);
  const words = name === "login" ? rest.filter((word) => word !== "--api-key") : rest;
  const [target = ""] = words;
  if (words.length > 1 || target.startsWith("-")) {
    return complain(2, `auth ${name} takes one provider. A key is asked for, and never taken as an argument.`);
  }

  const stored = await services.store.readAll();
  if (!stored.ok) return complain(1, stored.error);
  const ids = providerTable(services.providers).map(({ id }) => id);
  const isKnown = ids.includes(target) || isServer(target) || (name !== "login" && target in stored.value);
  if (!isKnown && (target || name !== "status")) {
    return complain(2, `auth ${name} needs one of these: ${ids.join(", ")}, mcp:<id>.`);
  }

  const outcome = await verb({ target, wantsApiKey: words.length < rest.length, stored: stored.value, io, services });
  return outcome.ok ? report(io.print.bind(io), outcome.value, 0) : complain(1, outcome.error);
}

function report(write: (line: string) => void, lines: readonly string[], code: number): number {
  for (const line of lines) write(revealed(line));
  return code;
}
