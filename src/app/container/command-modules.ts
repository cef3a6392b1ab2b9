import { join, resolve } from "node:path";
import { TextView } from "../../adapters/cli-text/text-view.js";
import { createAllowList } from "../../adapters/stores/allow-list.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import { singleFileStore } from "../../adapters/stores/conversations/single-file-store.js";
import { createCredentialStore } from "../../adapters/stores/credential-store.js";
import { learnedCompatFile } from "../../adapters/stores/learned-compat.js";
import { once } from "../../domain/once.js";
import type { ConversationStore } from "../../ports/conversation.js";
import { type BootIo, isAttended } from "../boot/io.js";
import { type ParsedInvocation, textFlag } from "../invocation/parse.js";
import { resolveVersion } from "../version.js";
import { defineModule } from "./module.js";
import { type Paths, TOKENS as T } from "./tokens.js";

export interface CommandLine {
  readonly invocation: ParsedInvocation;
  readonly io: BootIo;
}

/** What every mode of the two commands keeps in the user's profile. */
export function profileModule({ invocation }: CommandLine) {
  return defineModule((provide) => {
    provide(T.Queue, [], () => ({ url: textFlag(invocation, "queue") }));
    provide(T.Credentials, [T.Paths], ({ locator }) => createCredentialStore(locator.authStorePath()));
    provide(T.LearnedCompat, [T.Paths], ({ locator }) => learnedCompatFile(locator.learnedCompatPath()));
    provide(T.AllowList, [T.Paths], ({ locator, project }) => createAllowList(locator.projectStateDir(project)));
    provide(T.Conversations, [T.Paths], (paths) => conversationsFor(invocation, paths));
  });
}

function conversationsFor(invocation: ParsedInvocation, { locator, folder }: Paths): ConversationStore {
  const file = textFlag(invocation, "session");
  if (file !== undefined) return singleFileStore(resolve(folder, file));
  return invocation.command === "agent"
    ? singleFileStore(locator.agentSessionPath(folder))
    : journalStore(locator.sessionsDir());
}

/** The view of a one-shot run or a subcommand. Standard output is kept for the answer. */
export function oneShotModule({ invocation, io }: CommandLine) {
  const isVerbose = invocation.command === "agent" || invocation.subcommand === "team";
  const streams = !isVerbose && invocation.flags["output-schema"] === undefined;
  const activity = isVerbose || (io.terminals?.error ?? false);
  return defineModule((provide) => {
    provide(T.View, [], () =>
      once(async () => io.view ?? new TextView({ ...textViewIo(io), streams, activity, faults: false })),
    );
  });
}

/** The terminal UI when someone attends a capable terminal, and plain text otherwise. */
export function replModule({ invocation, io }: CommandLine) {
  return defineModule((provide) => {
    provide(T.View, [T.Host, T.Paths, T.Mask], ({ env, closables }, { locator, project }, mask) =>
      once(async () => {
        const screen = isAttended(io) && !invocation.flags.plain && env.TERM !== "dumb" ? io.screen : undefined;
        if (io.view || !screen) return io.view ?? new TextView(textViewIo(io));
        const { createTuiView } = await import("../../adapters/tui/tui-view.js");
        const historyPath = join(locator.projectStateDir(project), "prompts.jsonl");
        const view = createTuiView({
          stdin: screen.stdin,
          stdout: screen.stdout,
          env,
          historyPath,
          mask,
          version: resolveVersion(),
        });
        closables.push(() => view.restore());
        io.onCrash?.(() => view.restore());
        return view;
      }),
    );
  });
}

function textViewIo(io: BootIo) {
  return { input: io.input, output: io.output, attended: isAttended(io), toTerminal: io.terminals?.output };
}
