import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, release, totalmem, type } from "node:os";
import { parseArgs } from "node:util";
import { CONTENDERS } from "./contenders.js";
import { features } from "./groups/features.js";
import { library } from "./groups/library.js";
import { peers } from "./groups/peers.js";
import { scale } from "./groups/scale.js";
import { start } from "./groups/start.js";
import { teams } from "./groups/teams.js";
import { rerunIsolated } from "./harness/isolation.js";
import { check } from "./harness/job.js";
import { peerVersion } from "./harness/peers.js";
import { stopAllGroups } from "./harness/process.js";
import { headingOf, tableOf } from "./harness/report.js";
import { closeAllSites, runJob } from "./harness/run-job.js";
import { DIST, indusagi } from "./harness/site.js";

const GROUPS = { peers, start, features, scale, teams, library };
const JOBS = Object.entries(GROUPS).flatMap(([group, jobs]) => jobs.map((job) => ({ group, ...job })));

const USAGE = [
  "Usage: npm run bench -- [job or group...] [--runs N] [--only contender,...] [--case text] [--json file]",
  ...Object.entries(GROUPS).map(([group, jobs]) => `  ${group}: ${jobs.map(({ name }) => name).join(" ")}`),
  `  contenders: ${CONTENDERS.map(({ name }) => name).join(" ")}`,
].join("\n");

function readRequest() {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { runs: text, only: text, case: text, json: text },
  });
  const runs = Number(values.runs ?? 5);
  const only = values.only?.split(",") ?? CONTENDERS.map(({ name }) => name);
  const isNamed = (job, word) => job.name === word || job.group === word;
  const unknown = [
    ...positionals.filter((word) => !JOBS.some((job) => isNamed(job, word))),
    ...only.filter((word) => !CONTENDERS.some(({ name }) => name === word)),
  ];
  check(unknown.length === 0, `Unknown: ${unknown.join(", ")}`);
  check(Number.isInteger(runs) && runs > 0, "--runs takes a whole number above zero.");
  check(existsSync("/proc/self") && existsSync("/usr/bin/time"), "The benchmark needs Linux and GNU time.");
  check(existsSync(DIST), `${DIST} is missing. Run npm run build first.`);
  const isWanted = ({ label, contender = "ours" }) => only.includes(contender) && label.includes(values.case ?? "");
  const jobs = JOBS.filter((job) => positionals.length === 0 || positionals.some((word) => isNamed(job, word)))
    .map((job) => ({ ...job, cases: job.cases.filter(isWanted) }))
    .filter(({ cases }) => cases.length > 0);
  return { jobs, runs, json: values.json };
}

function describeSetting() {
  const [node, ...args] = indusagi("--version");
  const packages = CONTENDERS.filter(({ peer }) => peer).map(({ label, peer }) => [label, peerVersion(peer)]);
  const versions = [
    ["indusagi", execFileSync(node, args, { encoding: "utf8", env: {} }).trim().split(" ").at(-1)],
    ["Node", process.versions.node],
    ...packages,
    ["pi's Node", peerVersion("node")],
  ];
  const machine = {
    cpu: cpus()[0].model,
    cores: availableParallelism(),
    memoryGb: Math.round(totalmem() / 2 ** 30),
    system: `${type()} ${release()}`,
    load: loadavg()[0],
  };
  return { machine, versions: Object.fromEntries(versions.filter(([, version]) => version)) };
}

async function bench({ jobs, runs, json }) {
  process.on("exit", stopAllGroups);
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => {
      stopAllGroups();
      closeAllSites().finally(() => process.exit(130));
    });
  }
  const results = { ...describeSetting(), runs, jobs: [] };
  console.log(headingOf(results));
  for (const job of jobs) {
    if (job.group !== results.jobs.at(-1)?.group) console.log(`\n## ${job.group}`);
    const rows = await runJob(job, runs);
    console.log(`\n${tableOf(job, rows)}`);
    results.jobs.push({ group: job.group, name: job.name, goal: job.goal, rows });
    if (json) writeFileSync(json, `${JSON.stringify(results, null, 2)}\n`);
  }
  return results.jobs.some(({ rows }) => rows.some(({ failed }) => failed)) ? 1 : 0;
}

let request;
try {
  request = readRequest();
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(2);
}
process.exitCode = rerunIsolated() ?? (await bench(request));
