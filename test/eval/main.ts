import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { modelName } from "../../src/domain/conversation/usage.js";
import { check, Skipped } from "../bench/harness/job.js";
import { stopAllGroups } from "../bench/harness/process.js";
import { DIST } from "../bench/harness/site.js";
import { withoutKey } from "./endpoint.js";
import { LANGUAGES } from "./languages.js";
import { type Options, readOptions, USAGE } from "./options.js";
import { headingOf, reportOf } from "./report.js";
import { openResults } from "./results.js";
import { runOnce } from "./run.js";
import { digest, schedule } from "./schedule.js";
import { TASKS } from "./tasks/index.js";
import { hasBubblewrap, succeeds, Workspace } from "./workspace.js";

const MAX_UNCOUNTED_IN_A_ROW = 3;

/** Leaves out the agents and the languages that this machine or this endpoint can't run, and says why. */
async function prepare(options: Options) {
  const { endpoint, limits, unconfined } = options;
  check(existsSync(join(DIST, "bin/indusagi.cjs")), `${DIST} has no build. Run npm run build first.`);
  const confined = !unconfined && hasBubblewrap();
  const versions = {};
  const skipped = [];
  for (const agent of options.agents) {
    try {
      const version = await agent.locate(endpoint);
      if (agent.isPeer && !confined && !unconfined) throw new Skipped("it needs bubblewrap, or --unconfined");
      versions[agent.label] = version;
    } catch (error) {
      if (!(error instanceof Skipped)) throw error;
      skipped.push(`${agent.label}: ${error.message}`);
    }
  }
  const languages = [...new Set(options.tasks.map(({ language }) => language))];
  const missing = languages.filter((language) => !succeeds(LANGUAGES[language].probe));
  skipped.push(...missing.map((language) => `the ${language} tasks: ${LANGUAGES[language].probe[0]} is not installed`));
  const agents = options.agents.filter(({ label }) => label in versions);
  const tasks = options.tasks.filter(({ language }) => !missing.includes(language));
  const runs = schedule(agents, tasks, options.seeds);
  check(runs.length > 0, `There is nothing to run. Skipped ${skipped.join("; ")}.`);
  const tasksDigest = digest(TASKS.map(({ id, prompt, files, check }) => [id, prompt, files, check])).slice(0, 8);
  const setup = {
    model: modelName(endpoint.card),
    protocol: endpoint.protocol,
    ...limits,
    tasks: tasksDigest,
    ...versions,
  };
  const results = openResults(options.out, setup, (text) => withoutKey(text, endpoint));
  return { ...options, agents, confined, runs, results, heading: headingOf(options, versions, skipped) };
}

async function evaluate(plan: Awaited<ReturnType<typeof prepare>>) {
  const { runs, results } = plan;
  let workspace: Workspace;
  process.on("exit", stopAllGroups);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, async () => {
      stopAllGroups();
      await workspace?.close();
      printReport(plan);
      process.exit(130);
    });
  }
  console.log(plan.heading);
  if (!plan.confined) console.error("The checks run the model's code without a sandbox.");
  let uncountedInARow = 0;
  for (const [index, run] of runs.entries()) {
    if (results.find(run)) continue;
    workspace = new Workspace(run.task.files);
    const { files, result, uncounted } = await runOnce(run, workspace, plan).finally(() => workspace.close());
    results.keepTranscript(run, files);
    if (result) results.add(result);
    const outcome = result
      ? `${result.solved ? "solved" : "not solved"} (${result.ending})`
      : `not counted, as ${uncounted}`;
    console.error(`[${index + 1}/${runs.length}] ${run.task.id}, ${run.agent.name}, seed ${run.seed}: ${outcome}`);
    uncountedInARow = result ? 0 : uncountedInARow + 1;
    if (uncountedInARow === MAX_UNCOUNTED_IN_A_ROW) break;
  }
  return printReport(plan) ? 0 : 1;
}

/** Gives whether every run is done. */
function printReport({ runs, results, agents, heading, out }) {
  const done = runs.flatMap((run) => results.find(run) ?? []);
  const isComplete = done.length === runs.length;
  const unfinished = `\n\nOnly ${done.length} of ${runs.length} runs are done. Run the same command again to resume.`;
  const report = reportOf(agents, done) + (isComplete ? "" : unfinished);
  writeFileSync(join(out, "report.md"), `${heading}\n\n${report}\n`);
  console.log(`\n${report}`);
  console.error(`\nThe results and transcripts are in ${out}`);
  return isComplete;
}

async function orExit(step, advice = "") {
  try {
    return await step();
  } catch (error) {
    console.error(error.message + advice);
    process.exit(2);
  }
}

const options = await orExit(() => readOptions(process.argv.slice(2), process.env), `\n\n${USAGE}`);
process.exitCode = await evaluate(await orExit(() => prepare(options)));
