import { once } from "node:events";
import { join } from "node:path";
import { takeWriterLock } from "../../adapters/base/files/lock.js";
import { createSnapshotStore } from "../../adapters/git/snapshot-store.js";
import { SCRIPTED } from "../../adapters/models/lookup.js";
import { parseAddress, secretsIn } from "../../adapters/queue/address.js";
import { startQueueWorker } from "../../adapters/queue/queue-worker.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import { CostCap } from "../../domain/model-call/budget.js";
import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import type { Result } from "../../ports/result.js";
import { type BootContext, badUsage, fault } from "../boot/context.js";
import { TOKENS as T } from "../container/tokens.js";
import { numberFlag } from "../invocation/parse.js";
import { maskStoredSecrets } from "../runners/open-agent.js";
import type { CommandHandler } from "../runners/runner.js";

const MAX_LOGGED_CHARS = 500;
const CAP_REACHED =
  "This worker has reached its cost cap, and leaves its tasks to the others. Start it again to spend as much once more.";

/** Takes orders from a queue until the command is stopped, or has spent its cap. */
export const handle: CommandHandler = async (context) => {
  const { container, invocation, settings, notices, closables, signal } = context;
  const { url } = container.get(T.Queue);
  if (url === undefined) return badUsage("Name the queue: indusagi worker --queue redis://host:port");
  const address = parseAddress(url);
  if (!address.ok) return badUsage(address.error);
  const mask = container.get(T.Mask);
  for (const secret of secretsIn(url)) mask.add(secret);
  await maskStoredSecrets(context);

  const models = container.get(T.Models);
  const card = models.find(context.modelId);
  if (!card.ok) return badUsage(card.error);
  const stateDir = claimStateDir(context);
  if (!stateDir.ok) return fault(stateDir.error);
  const workspace = container.get(T.WorkspaceConfig);
  const processes = { env: container.get(T.ChildEnvironment), supervisor: container.get(T.Supervisor) };

  const worker = await startQueueWorker({
    url,
    concurrency: numberFlag(invocation, "concurrency") ?? 1,
    stateDir: stateDir.value,
    snapshots: createSnapshotStore({ stateDir: stateDir.value, exclude: [], ...processes }),
    ports: container.get(T.WorkPorts),
    workspace: settings.tools?.collection === "read-only" ? { ...workspace, mode: "read-only" } : workspace,
    models,
    ownModel: models.open(card.value),
    scriptProvider: SCRIPTED,
    conversationsIn: journalStore,
    budget: new CostCap(settings.maxCost),
    mask,
    log: (line) => notices.post(oneLine(mask.apply(line), MAX_LOGGED_CHARS)),
  });
  if (!worker.ok) return fault(worker.error);
  closables.push(() => worker.value.close());
  const ended = AbortSignal.any([signal, worker.value.exhausted]);
  if (!ended.aborted) await once(ended, "abort");
  return signal.aborted ? 0 : fault(CAP_REACHED);
};

/** The first folder that no running worker holds. So a restarted worker finds its trees and its unfinished work. */
function claimStateDir({ locator, closables }: BootContext): Result<string> {
  for (let number = 1; ; number++) {
    const folder = join(locator.profileDir(), "workers", String(number));
    const lock = takeWriterLock(folder);
    if (lock.ok) {
      closables.push(() => lock.value.release());
      return ok(folder);
    }
    if (lock.error.kind !== "held") return fail(lock.error.message);
  }
}
