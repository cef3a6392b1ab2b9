import type { McpToolBox } from "../../adapters/mcp/mcp-tool-box.js";
import { serversFromFlags } from "../../adapters/mcp/server-flag.js";
import { parseAddress } from "../../adapters/queue/address.js";
import { commandLineRemedy } from "../../adapters/repl/remedies.js";
import { loadSkills } from "../../adapters/settings/skills/load-skills.js";
import { delay, unlessAborted } from "../../domain/abort.js";
import type { RunHook } from "../../domain/run/run-hook.js";
import { COLLECTIONS } from "../../domain/tools/builtin/index.js";
import type { Settings } from "../../ports/settings.js";
import { TOKENS } from "../container/tokens.js";
import { workspaceConfigOf } from "../container/workspace-config.js";
import { textFlag } from "../invocation/parse.js";
import { type BootContext, badUsage, type Stage } from "./context.js";

/** A person shouldn't wait long for a slow server: its tools join a later request. */
const INTERACTIVE_WAIT_MS = 3000;

export const assembleToolsStage: Stage<BootContext> = {
  name: "assembleTools",
  async apply(context) {
    const { invocation, container, settings, notices, locator, project, cwd } = context;
    const queue = textFlag(invocation, "queue");
    // Checked now, as a team may start only after much has been spent.
    const address = queue === undefined ? undefined : parseAddress(queue);
    if (address && !address.ok) return { ...context, stop: badUsage(address.error) };

    const hasTools = !invocation.flags["no-tools"];
    const found = hasTools ? await loadSkills({ locator, project, cwd }) : { skills: [], notices: [] };
    for (const notice of [...found.notices, ...unknownHookTools(settings)]) notices.post(notice);
    const system = { override: textFlag(invocation, "system"), preamble: settings.systemPrompt };
    const workspace = workspaceConfigOf(container.get(TOKENS.Paths), settings, container.get(TOKENS.Host).env);
    container.bind(TOKENS.WorkspaceConfig).toConstantValue({
      ...workspace,
      profile: locator.profileDir(),
      skills: found.skills,
      system,
      wordRemedy: commandLineRemedy,
    });

    const given = context.io.mcpServers ?? [];
    const kept = (settings.mcpServers ?? []).filter(({ id }) => !given.some((server) => server.id === id));
    const configured = [...kept, ...given];
    const flagged = serversFromFlags(
      invocation.flags.mcp as string[],
      configured.map(({ id }) => id),
    );
    if (!flagged.ok) return { ...context, stop: badUsage(flagged.error) };
    const servers = [...configured, ...flagged.value];
    const withServers = { ...context, settings: { ...settings, mcpServers: servers } };
    // Each of an editor's sessions has a boot of its own.
    const usesServers = hasTools && invocation.mode !== "subcommand" && invocation.mode !== "acp";
    if (servers.length === 0 || !usesServers) return withServers;
    return { ...withServers, fleet: await container.get(TOKENS.ConnectServers)(servers) };
  },
};

/** A misspelt name would turn a guard off in silence. MCP tools, whose names hold `__`, aren't known yet. */
function unknownHookTools({ hooks = {} }: Settings): string[] {
  const known = [...COLLECTIONS.all.map(({ name }) => name), "team_board"];
  const named = Object.values(hooks).flatMap((list) => list.flatMap(({ tools = [] }) => tools));
  const unknown = named.filter((name) => !known.includes(name) && !name.includes("__"));
  return unknown.map((name) => `A hook names the tool "${name}", but the tools are ${known.join(", ")}.`);
}

/** Holds the first request until the servers have connected, failed or timed out. */
export function waitForServers(fleet: McpToolBox, { invocation, container }: BootContext): RunHook {
  let waited = false;
  return {
    async beforeStep({ signal }) {
      if (waited) return;
      const over = new AbortController();
      const patience =
        invocation.mode === "repl" ? [delay(container.get(TOKENS.Clock), INTERACTIVE_WAIT_MS, over.signal)] : [];
      await unlessAborted(Promise.race([fleet.ready, ...patience]), signal);
      over.abort();
      waited = !signal.aborted;
    },
  };
}
