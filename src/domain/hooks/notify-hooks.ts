import type { RunEvent, RunListener } from "../../ports/events.js";
import type { HookSettings } from "../../ports/settings.js";
import type { CommandOwner, CommandSpec, Shell } from "../../ports/shell.js";
import { finalAnswer } from "../conversation/history.js";
import type { Gate } from "../permissions/gate.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import { fail, ok } from "../result.js";
import type { RunQueue } from "../run/run-queue.js";
import { oneLine } from "../text/clip.js";
import { describeEnd, succeeded } from "../tools/command-results.js";
import { formatOf, timeoutMsOf } from "./command-hooks.js";
import { type HookFacts, type HookPlace, hookFailure } from "./hook-format.js";

const MAX_MESSAGE_CHARS = 200;

interface NotifyDeps {
  readonly shell: Shell;
  readonly gate: Pick<Gate, "isolation" | "opensHost">;
  readonly mask: SecretMask;
  readonly runs: RunQueue;
  warn(text: string): void;
}

/**
 * Runs the `notify` hooks when the agent waits for a user who is attending it. They must reach the desktop, so they run
 * outside the sandbox, and start in the home folder, where no relative path leads to a file that the model wrote.
 * An isolated agent's hooks stay in the sandbox. They ask about no host, since the question would run them again.
 */
export function notifyHooks(
  hooks: readonly HookSettings[],
  { agent, folder, project, home = "/" }: HookPlace & { readonly home?: string },
  { shell, gate, mask, runs, warn }: NotifyDeps,
): RunListener {
  async function start(spec: Omit<CommandSpec, "folder">) {
    const confinement = await gate.isolation();
    if (!confinement) return shell.start({ ...spec, folder: home });
    const owner: CommandOwner = {
      permitHost: async (host) => ((await gate.opensHost(host)) ? ok() : fail(`${host} is not an allowed host.`)),
      warn,
    };
    const started = await shell.start({ ...spec, folder, confinement, owner });
    void Promise.resolve(started.ok && started.value.gone).then(() => shell.release?.(owner));
    return started;
  }

  async function runHook(hook: HookSettings, facts: HookFacts): Promise<void> {
    const invocation = formatOf(hook).invocation(hook, facts, project);
    const started = await start({ ...invocation, timeoutMs: timeoutMsOf(hook) });
    if (!started.ok) return warn(hookFailure(hook, "notify", started.error));
    const exit = await started.value.exit;
    if (succeeded(exit) || exit.ending === "stopped") return;
    warn(hookFailure(hook, "notify", describeEnd({ ...exit, output: "" })));
  }

  return (event) => {
    const news = newsIn(event);
    if (!news || !runs.approvals.isAttended) return;
    const message = oneLine(mask.apply(news.message), MAX_MESSAGE_CHARS);
    const sessionId = runs.active?.state.id ?? "";
    const facts = { event: "notify", agent, folder, sessionId, reason: news.reason, message } as const;
    for (const hook of hooks) if (formatOf(hook).appliesTo(hook, facts)) void runHook(hook, facts);
  };
}

function newsIn(event: RunEvent): Required<Pick<HookFacts, "reason" | "message">> | undefined {
  switch (event.kind) {
    case "approval_requested":
      return { reason: "approval", message: `Approval needed to ${event.request.action} ${event.request.subject}` };
    case "question_asked":
      return { reason: "question", message: event.question };
    case "settled":
      return { reason: "finished", message: finalAnswer(event.snapshot.messages) };
    case "faulted":
      return event.error.kind === "aborted" ? undefined : { reason: "finished", message: event.error.message };
    default:
      return undefined;
  }
}
