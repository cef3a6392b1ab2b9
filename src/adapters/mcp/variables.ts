import { withHome } from "../../domain/paths.js";
import { fail, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import { secretsIn, secretsInWords } from "./server-secrets.js";

const REFERENCE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** The names by which Claude Code and editors let a server's settings refer to the project and the home folder. */
export function withFolderVariables(env: Environment, project: string): Environment {
  return { ...env, CLAUDE_PROJECT_DIR: project, workspaceFolder: project, userHome: env.HOME };
}

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`, and picks out the values that must not be shown. */
export function expandVariables<Server extends McpServerSettings>(
  server: Server,
  env: Environment,
): Result<{ server: Server; secrets: readonly string[] }> {
  const missing = new Set<string>();
  const secrets: string[] = [];

  const expand = (text: string) =>
    text.replace(REFERENCE, (_reference, name: string, fallback: string | undefined) => {
      const value = fallback === undefined ? env[name] : env[name] || fallback;
      if (value === undefined) missing.add(name);
      else secrets.push(...secretsIn(name, value));
      return value ?? "";
    });
  const expandEach = (values: Readonly<Record<string, string>> = {}) => {
    const entries = Object.entries(values).map(([name, text]) => [name, expand(text)] as const);
    secrets.push(...entries.flatMap(([name, value]) => secretsIn(name, value)));
    return Object.fromEntries(entries);
  };

  const given: McpServerSettings = server;
  const expanded =
    "url" in given
      ? { url: expand(given.url), headers: expandEach(given.headers) }
      : {
          command: expand(given.command),
          args: given.args?.map(expand),
          env: expandEach(given.env),
          ...(given.cwd && { cwd: expand(withHome(given.cwd, env.HOME)) }),
        };
  if (missing.size > 0) return fail(`its settings use ${[...missing].join(", ")}, which the environment doesn't set`);
  if (expanded.url !== undefined && !isWebUrl(expanded.url)) return fail("its url isn't a valid http(s) one");
  secrets.push(...secretsInWords(expanded.url === undefined ? (expanded.args ?? []) : [expanded.url]));
  return ok({ server: { ...server, ...expanded }, secrets });
}

export function isWebUrl(url: string): boolean {
  return /^https?:/i.test(url) && URL.canParse(url);
}
