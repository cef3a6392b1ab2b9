import { authCommand } from "../../adapters/auth/auth-command.js";
import { providerTable } from "../../adapters/models/providers.js";
import { fail } from "../../domain/result.js";
import type { AuthIo } from "../../ports/credentials.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { promptHint } from "../invocation/subcommands.js";
import { defineRunner } from "../runners/runner.js";

export const AUTH_NEEDS = { host: T.Host, paths: T.Paths, settings: T.Settings, store: T.Credentials, fetch: T.Fetch };
const NEEDS = { ...AUTH_NEEDS, invocation: T.Invocation, output: T.Output, dialogue: T.Dialogue, signal: T.Signal };

export const runner = defineRunner(NEEDS, async ({ invocation, output, dialogue, signal, ...deps }) => {
  const passed = ["api-key", "help"].filter((name) => invocation.flags[name]).map((name) => `--${name}`);
  const code = await authenticate([...invocation.positionals, ...passed], deps, {
    print: (line) => void output.write(`${line}\n`),
    warn: (line) => output.writeError(`${line}\n`),
    ask: (prompt, options) => dialogue.answer(prompt, { ...options, signal }),
  });
  // The words aren't repeated, since one may be a key.
  if (code === 2 && invocation.positionals.length > 0) output.writeError(`${promptHint(["auth", "..."])}\n`);
  return code;
});

export function authenticate(argv: readonly string[], deps: Resolved<typeof AUTH_NEEDS>, io: AuthIo): Promise<number> {
  const { settings, store, fetch } = deps;
  const { env } = deps.host;
  const { locator } = deps.paths;
  async function signInToMcp(id: string) {
    const server = settings.mcpServers?.find((candidate) => candidate.id === id);
    if (!server) return fail(`No MCP server has the id "${id}". Add it to mcpServers in the settings, or pass --mcp.`);
    const signIn = await import("../../adapters/mcp/sign-in.js");
    return signIn.signInToMcp({ server, io, credentials: store, fetch: await fetch(), env });
  }
  const { providers } = settings;
  const knownProviders = providerTable(providers);
  return authCommand(argv, io, { store, providers, knownProviders, fetch, locator, env, signInToMcp });
}
