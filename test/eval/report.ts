import { modelName, promptTokens, totalTokens } from "../../src/domain/conversation/usage.js";
import { grouped } from "../bench/harness/job.js";
import { figure, markdownTable } from "../bench/harness/report.js";
import type { Agent } from "./agents.js";
import type { Options } from "./options.js";
import type { RunResult } from "./run.js";
import { mean, signFlipTest, sum, wilsonInterval } from "./statistics.js";
import { HALVES, TASKS } from "./tasks/index.js";

const SIGNIFICANCE = 0.05;

interface Row {
  agent: Agent;
  runs: RunResult[];
}

const percent = (share) => `${Math.round(share * 100)}%`;
const total = (runs, read) => sum(runs.map((run) => Number(read(run))));
const perRun = (read) => (runs) => figure(total(runs, read) / runs.length);
const solvedIn = (runs) => total(runs, (run) => run.solved);
const wasAnswered = (runs) => runs.some(({ steps }) => steps > 0);
const byTask = (runs) => [...new Set(runs.map(({ task }) => task))].map((id) => runs.filter(({ task }) => task === id));

/** Runs of one task aren't independent, so the sample is the tasks, each with its share of solved runs. */
const shareSolved = (runs) => mean(byTask(runs).map((own) => solvedIn(own) / own.length));

const SCORE_COLUMNS = {
  Solved: (runs) => (wasAnswered(runs) ? `${solvedIn(runs)} (${percent(shareSolved(runs))})` : "no score"),
  "95% interval": (runs) =>
    wasAnswered(runs) ? wilsonInterval(shareSolved(runs), byTask(runs).length).map(percent).join(" to ") : "",
};

const SIZE_COLUMNS = { Tasks: (runs) => byTask(runs).length, Runs: (runs) => runs.length };

const EFFORT_COLUMNS = {
  "Tokens in": perRun((run) => promptTokens(run.usage)),
  "Tokens out": perRun((run) => run.usage.outputTokens),
  Cost: (runs) => (runs[0].cost === undefined ? "no price" : `$${perRun((run) => run.cost)(runs)}`),
  Steps: perRun((run) => run.steps),
  "Tool calls": (runs) => total(runs, (run) => run.calls),
  "Failed or refused calls": (runs) => total(runs, (run) => run.failedCalls),
  "Refused requests": (runs) => total(runs, (run) => run.refusedRequests),
  "Runs at a limit": (runs) => total(runs, (run) => run.ending === "steps" || run.ending === "time"),
};

export function headingOf({ endpoint, limits, seeds }: Options, versions: Record<string, string>, skipped: string[]) {
  const agents = Object.entries(versions).map(([label, version]) => `${label} ${version}`);
  return [
    `# Eval of ${modelName(endpoint.card)}\n`,
    `- Agents: ${agents.join(", ")}`,
    `- Limits: ${limits.steps} steps and ${limits.seconds} s a run, ${grouped(limits.maxTokens)} output tokens a reply, ` +
      `a window of ${grouped(limits.window)}`,
    `- Seeds: ${seeds.join(", ")}`,
    ...skipped.map((line) => `- Skipped ${line}`),
  ].join("\n");
}

export function reportOf(agents: Agent[], results: RunResult[]) {
  if (results.length === 0) return "No run has finished.";
  const isScored = results.some(({ solved, calls, failedCalls }) => solved || calls > failedCalls);
  const halves = HALVES.flatMap((half) => {
    const inHalf = results.filter(({ task }) => TASKS.find(({ id }) => id === task).half === half);
    const rows = rowsOf(agents, inHalf);
    if (rows.length === 0) return [];
    return [`## The ${half} half`, tableOf(rows, isScored), ...(isScored ? comparison(rows) : [])];
  });
  const legend = "Tokens, cost and steps are means for a run. The other counts are totals.";
  return [
    ...(isScored ? [] : [whyUnscored(results)]),
    ...halves,
    legend,
    ...rowsOf(agents, results).flatMap(caveats),
  ].join("\n\n");
}

function rowsOf(agents: Agent[], results: RunResult[]): Row[] {
  const rows = agents.map((agent) => ({ agent, runs: results.filter((run) => run.agent === agent.name) }));
  return rows.filter(({ runs }) => runs.length > 0);
}

function whyUnscored(results: RunResult[]) {
  if (!wasAnswered(results)) return "**The server refused every request, so there is no score.**";
  const calls = total(results, (run) => run.calls);
  const evidence = calls > 0 ? `No tool call worked, of ${calls} made` : "No agent made a tool call";
  return `**${evidence}. This model, as it is served, can't call tools, so there is no score.**`;
}

function tableOf(rows: Row[], isScored: boolean) {
  const columns = { ...SIZE_COLUMNS, ...(isScored && SCORE_COLUMNS), ...EFFORT_COLUMNS };
  const cells = rows.map(({ agent, runs }) => [agent.label, ...Object.values(columns).map((cell) => cell(runs))]);
  return markdownTable(Object.keys(columns), cells);
}

/** The best peer solved the largest share, or used fewer tokens for the same. Only runs that both finished are compared. */
function comparison(rows: Row[]) {
  const tokensIn = (runs) => total(runs, (run) => totalTokens(run.usage));
  const ours = rows.find(({ agent }) => !agent.isPeer);
  const [best] = rows
    .filter(({ agent, runs }) => agent.isPeer && wasAnswered(runs))
    .sort((a, b) => shareSolved(b.runs) - shareSolved(a.runs) || tokensIn(a.runs) - tokensIn(b.runs));
  if (!ours || !best) return [];
  const twinIn = (runs) => (run) => runs.find(({ task, seed }) => task === run.task && seed === run.seed);
  const own = ours.runs.filter(twinIn(best.runs));
  if (own.length === 0) return [];
  const theirs = own.map(twinIn(best.runs));
  const differences = byTask(own).map((runs) => solvedIn(runs) - solvedIn(runs.map(twinIn(theirs))));
  const p = signFlipTest(differences);
  const leader = sum(differences) > 0 ? ours : best;
  const verdict = p < SIGNIFICANCE ? `${leader.agent.label} solves more` : "The difference is within the noise";
  const summary = ({ label }, runs) =>
    `${label} failed ${runs.length - solvedIn(runs)} with ${grouped(tokensIn(runs))} tokens`;
  return [
    `Against the best peer, over ${own.length} paired runs of ${differences.length} tasks: ` +
      `${summary(ours.agent, own)}, and ${summary(best.agent, theirs)}. ${verdict} (exact test, p = ${p.toPrecision(2)}).`,
  ];
}

function caveats({ agent: { label }, runs }: Row) {
  const count = (test) => runs.filter(test).length;
  const counted = [
    [count((run) => !run.seeded), "the server got no seed, so the seed only set the order"],
    [count((run) => run.steps === 0), "the server refused every request, so the model never saw the task"],
    [count((run) => run.unmetered > 0), "a reply came without usage, so tokens and cost are too low"],
  ];
  return counted.flatMap(([runsWith, what]) =>
    runsWith ? `In ${runsWith} of ${runs.length} runs of ${label}, ${what}.` : [],
  );
}
