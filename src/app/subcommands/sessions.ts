import { columns } from "../../adapters/repl/columns.js";
import { conversationAsMarkdown } from "../../adapters/repl/conversation-markdown.js";
import { wholeHistory } from "../../domain/conversation/history.js";
import { listedTitle } from "../../domain/conversation/title.js";
import { formatBytes, formatDuration } from "../../domain/text/amounts.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { defineRunner, type Outcome } from "../runners/runner.js";

const NEEDS = {
  invocation: T.Invocation,
  notices: T.Notices,
  paths: T.Paths,
  clock: T.Clock,
  conversations: T.Conversations,
  transcripts: T.Transcripts,
  print: T.Print,
};
type Deps = Resolved<typeof NEEDS>;

export const runner = defineRunner(NEEDS, (deps) =>
  deps.invocation.positionals[0] === "export" ? exportOne(deps) : list(deps),
);

async function list({ invocation, paths, clock, conversations, print }: Deps): Outcome {
  const { all } = invocation.flags;
  const stored = await conversations.list({ folder: all ? undefined : paths.folder });
  const rows = stored.map(({ id, updatedAt, bytes, folder, title, latest }) => {
    const age = `${formatDuration(Math.max(clock.now() - updatedAt, 0))} ago`;
    return [id, age, formatBytes(bytes), ...(all ? [folder] : []), listedTitle({ title, latest })];
  });
  const none = all ? "No conversations." : "No conversations in this folder. --all lists every folder's.";
  return print(columns(rows) || none);
}

async function exportOne({ invocation, paths, transcripts, notices, print }: Deps): Outcome {
  const id = invocation.positionals[1] ?? (await transcripts.list({ folder: paths.folder, limit: 1 }))[0]?.id;
  if (id === undefined)
    return { exitCode: 1, message: "This folder has no conversation. Name one: indusagi sessions export <id>" };
  const stored = await transcripts.read(id);
  if (!stored.ok) return { exitCode: 1, message: stored.error.message };
  for (const warning of stored.value.warnings) notices.post(warning);
  // A fork begins with a summary if its original had one.
  const { state } = stored.value;
  return print(conversationAsMarkdown({ ...state, messages: wholeHistory(state) }));
}
