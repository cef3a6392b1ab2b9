import { authCommand } from "../../adapters/auth/auth-command.js";
import { LineDialogue } from "../../adapters/cli-text/line-dialogue.js";
import { providerTable } from "../../adapters/models/providers.js";
import { fail } from "../../domain/result.js";
import type { AuthIo } from "../../ports/credentials.js";
import type { BootContext } from "../boot/context.js";
import { TOKENS } from "../container/tokens.js";
import { promptHint } from "../invocation/subcommands.js";
import type { CommandHandler } from "../runners/runner.js";

export const handle: CommandHandler = async (context) => {
  const { invocation, io } = context;
  const dialogue = new LineDialogue(io.input, io.output);
  const passed = ["api-key", "help"].filter((name) => invocation.flags[name]).map((name) => `--${name}`);
  const code = await authenticate([...invocation.positionals, ...passed], context, {
    print: (line) => void io.output.write(`${line}\n`),
    warn: (line) => io.output.writeError(`${line}\n`),
    ask: (prompt, options) => dialogue.answer(prompt, { ...options, signal: context.signal }),
  });
  // The words aren't repeated, since one may be a key.
  if (code === 2 && invocation.positionals.length > 0) io.output.writeError(`${promptHint(["auth", "..."])}\n`);
  return code;
};

export function authenticate(argv: readonly string[], { container, settings, locator }: BootContext, io: AuthIo) {
  const { env } = container.get(TOKENS.Host);
  const store = container.get(TOKENS.Credentials);
  const fetch = container.get(TOKENS.Fetch);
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
