import { once } from "node:events";
import { secretsIn } from "../../adapters/queue/address.js";
import { badUsage, fault } from "../boot/context.js";
import type { Module, Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { workerModule } from "../container/worker-module.js";
import { numberFlag, textFlag } from "../invocation/parse.js";
import { defineRunner, type Outcome } from "./runner.js";

const CAP_REACHED =
  "This worker has reached its cost cap, and leaves its tasks to the others. Start it again to spend as much once more.";

const NEEDS = {
  invocation: T.Invocation,
  signal: T.Signal,
  mask: T.Mask,
  maskStoredSecrets: T.MaskStoredSecrets,
  startWorker: T.StartWorker,
};

export const runner: Module = (provide) => {
  workerModule(provide);
  defineRunner(NEEDS, runWorker)(provide);
};

/** Takes jobs from a queue until the command is stopped, or has spent its cap. */
async function runWorker(deps: Resolved<typeof NEEDS>): Outcome {
  const { invocation, signal, mask, maskStoredSecrets, startWorker } = deps;
  const url = textFlag(invocation, "queue");
  if (url === undefined) return badUsage("Name the queue: indusagi worker --queue redis://host:port");
  for (const secret of secretsIn(url)) mask.add(secret);
  await maskStoredSecrets();

  const worker = await startWorker({ url, concurrency: numberFlag(invocation, "concurrency") ?? 1 });
  if (!worker.ok) return fault(worker.error);
  const ended = AbortSignal.any([signal, worker.value.exhausted]);
  if (!ended.aborted) await once(ended, "abort");
  return signal.aborted ? 0 : fault(CAP_REACHED);
}
