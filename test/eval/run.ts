import { join } from "node:path";
import { addSpending, costOf, NOTHING_SPENT } from "../../src/domain/conversation/usage.js";
import type { Usage } from "../../src/ports/message.js";
import type { Agent } from "./agents.js";
import { findProblem } from "./check.js";
import { parseLines, toLines } from "./json-lines.js";
import type { Options } from "./options.js";
import { type Exchange, isStep, startProxy } from "./proxy.js";
import type { Task } from "./tasks/task.js";
import type { Workspace } from "./workspace.js";

export interface Run {
  agent: Agent;
  task: Task;
  seed: number;
}

export interface RunResult {
  agent: string;
  task: string;
  seed: number;
  solved: boolean;
  problem?: string;
  ending: "finished" | "error" | "steps" | "time";
  steps: number;
  calls: number;
  failedCalls: number;
  refusedRequests: number;
  /** Replies for which the server reported no usage. */
  unmetered: number;
  usage: Usage;
  cost?: number;
  seeded: boolean;
  seconds: number;
}

/** Gives the transcript's files, and either a result or the reason why the run doesn't count. */
export async function runOnce(
  { agent, task, seed }: Run,
  workspace: Workspace,
  options: Options & { confined: boolean },
) {
  const { endpoint, limits, confined, out } = options;
  const proxy = await startProxy(endpoint, limits, seed);
  const stop = new AbortController();
  proxy.signal.addEventListener("abort", () => stop.abort(proxy.signal.reason));
  const timer = setTimeout(() => stop.abort("time"), limits.seconds * 1000);
  const { card, protocol } = endpoint;
  const command = agent.setUp(workspace, { card, protocol, url: proxy.url, dummyKey: proxy.dummyKey, limits });
  const start = performance.now();
  const { code, stdout, stderr } = await workspace
    .run([...command, task.prompt], { signal: stop.signal, confined: confined && agent.isPeer })
    .finally(() => {
      clearTimeout(timer);
      return proxy.close();
    });
  const seconds = Math.round(performance.now() - start) / 1000;
  const ending = stop.signal.reason ?? (code === 0 ? "finished" : "error");
  const record = agent.record(workspace, stdout);
  const files = {
    "requests.jsonl": toLines(proxy.exchanges),
    "agent.jsonl": record,
    "stderr.txt": stderr,
    "changes.diff": await changesIn(workspace, confined),
    ...(record !== stdout && { "stdout.txt": stdout }),
  };
  const uncounted = whyUncounted(proxy.exchanges, ending, stderr || stdout);
  if (uncounted) return { files, uncounted };

  const problem = await findProblem(task, workspace, { confined, cache: join(out, "cache") });
  const result: RunResult = {
    agent: agent.name,
    task: task.id,
    seed,
    solved: !problem,
    problem,
    ending,
    ...meter(proxy.exchanges, card),
    failedCalls: agent.countFailedCalls(parseLines(record)),
    seconds,
  };
  return { files, result };
}

/** An outage that the agent got past doesn't matter, unless the run then ran out of time. */
function whyUncounted(exchanges: Exchange[], ending, output) {
  const last = exchanges.at(-1);
  if (!last) return `the agent never reached the model: ${output.trim().slice(-300)}`;
  const outage = (ending === "time" ? exchanges : [last]).findLast(({ outcome }) => outcome === "outage");
  if (outage)
    return `the provider failed (${outage.status ?? "no reply"}): ${outage.error?.slice(0, 300) ?? "a broken reply"}`;
  const wasSilent =
    ending === "time" && exchanges.every(({ status, events }) => !(status >= 300) && events.length === 0);
  return wasSilent ? "the provider sent nothing within the time limit" : undefined;
}

function meter(exchanges: Exchange[], card) {
  const steps = exchanges.filter(isStep);
  const spent = steps
    .filter(({ usage }) => usage)
    .map(({ usage }) => ({ usage, cost: costOf(usage, card) ?? 0 }))
    .reduce(addSpending, NOTHING_SPENT);
  return {
    steps: steps.length,
    calls: steps.reduce((sum, { calls }) => sum + calls, 0),
    refusedRequests: exchanges.filter(({ outcome }) => outcome === "refused").length,
    unmetered: steps.filter(({ usage }) => !usage).length,
    usage: spent.usage,
    cost: card.price && spent.cost,
    seeded: exchanges.every(({ seeded }) => seeded),
  };
}

/** Git is confined too, because the repository's configuration can name programs and the agent could write it. */
async function changesIn(workspace: Workspace, confined: boolean) {
  const command = ["sh", "-c", `git add -A -N; git diff ${workspace.firstCommit}`];
  return (await workspace.run(command, { signal: AbortSignal.timeout(60_000), confined })).stdout;
}
