import { columns } from "../../adapters/repl/columns.js";
import { conversationAsMarkdown } from "../../adapters/repl/conversation-markdown.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import { formatBytes, formatDuration } from "../../domain/text/amounts.js";
import type { BootContext } from "../boot/context.js";
import { TOKENS } from "../container/tokens.js";
import { print } from "../runners/print.js";
import type { CommandHandler } from "../runners/runner.js";

export const handle: CommandHandler = (context) =>
  context.invocation.positionals[0] === "export" ? exportOne(context) : list(context);

async function list(context: BootContext) {
  const { container, invocation, cwd } = context;
  const { all } = invocation.flags;
  const now = container.get(TOKENS.Clock).now();
  const stored = await container.get(TOKENS.Conversations).list({ folder: all ? undefined : cwd });
  const rows = stored.map(({ id, updatedAt, bytes, folder, title }) => {
    return [
      id,
      `${formatDuration(Math.max(now - updatedAt, 0))} ago`,
      formatBytes(bytes),
      ...(all ? [folder] : []),
      title,
    ];
  });
  return print(
    context,
    columns(rows) || (all ? "No conversations." : "No conversations in this folder. --all lists every folder's."),
  );
}

async function exportOne(context: BootContext): ReturnType<CommandHandler> {
  const store = journalStore(context.locator.sessionsDir(), { unabridged: true });
  const id = context.invocation.positionals[1] ?? (await store.list({ folder: context.cwd, limit: 1 }))[0]?.id;
  if (id === undefined)
    return { exitCode: 1, message: "This folder has no conversation. Name one: indusagi sessions export <id>" };
  const stored = await store.read(id);
  if (!stored.ok) return { exitCode: 1, message: stored.error.message };
  for (const warning of stored.value.warnings) context.notices.post(warning);
  return print(context, conversationAsMarkdown(stored.value.state));
}
