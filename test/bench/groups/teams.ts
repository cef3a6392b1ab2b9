import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startRedis } from "../../support/redis-server.js";
import { startWorker } from "../../support/redis-workers.js";
import { type Case, check, type Job, Skipped, times } from "../harness/job.js";
import { answer, call } from "../harness/model.js";
import { indusagi, sourceMark } from "../harness/site.js";

const CALL_MS = 1000;
const CALLS_A_TASK = 2;

const PROJECTS = [
  { label: "200 files", files: 200 },
  { label: "20,000 files", files: 20_000 },
  { label: "20,000 files, no earlier snapshot", files: 20_000, isFirstUse: true },
];

export const teams: Job[] = [
  {
    name: "team4",
    work: "16 two-call tasks on 4 teammates, with a model that takes 1 s a call.",
    goal: "within 1.2 times the ideal 8 s",
    cases: PROJECTS.map((project) => team({ ...project, tasks: 16, teammates: 4, delayMs: CALL_MS })),
  },
  {
    name: "team32",
    work: "32 such tasks on 32 teammates at once.",
    goal: "under 150 MB",
    cases: PROJECTS.map((project) => team({ ...project, tasks: 32, teammates: 32, delayMs: CALL_MS })),
  },
  {
    name: "plan",
    work: "A plan on 4 teammates and 200 files, with a model that answers at once.",
    cases: [20, 200].map((tasks) => team({ label: `${tasks} tasks`, files: 200, tasks, teammates: 4 })),
  },
  {
    name: "queue",
    work: "32 two-call tasks on workers that are already up, with a model that takes 1 s a call. MB is the lead's.",
    goal: "4 workers at least 3.2 times as fast as 1",
    cases: [
      { label: "1 worker", prepare: (site) => onWorkers(site, 1) },
      { label: "4 workers", prepare: (site) => onWorkers(site, 4) },
    ],
    compare: (row, [first]) => (row === first ? {} : { "times as fast": first.medians.ms / row.medians.ms }),
  },
];

async function onWorkers(site, count) {
  if (spawnSync("redis-server", ["--version"]).error) throw new Skipped("redis-server is not installed");
  site.fill(200);
  const { url } = site.keep(await startRedis());
  const [, bin] = indusagi();
  const { HOME: _, ...env } = site.env;
  for (let started = 0; started < count; started++) site.keep(await startWorker(bin, url, { env }));
  return planRun(site, { tasks: 32, teammates: 4, delayMs: CALL_MS, flags: ["--queue", url] });
}

function team({ label, files, tasks, teammates, delayMs = 0, isFirstUse = false }): Case {
  return {
    label,
    prepare(site) {
      site.fill(files);
      site.settings({ team: { maxParallel: teammates } });
      const run = planRun(site, { tasks, teammates, delayMs });
      return async () => {
        if (isFirstUse) site.forget("projects");
        const figures = await run();
        const idealMs = (tasks / teammates) * CALLS_A_TASK * delayMs;
        return { ...figures, ...(idealMs ? { "÷ ideal": figures.ms / idealMs } : { "ms a task": figures.ms / tasks }) };
      };
    },
  };
}

/** Each task writes a file of its own with one call, and ends with the next. */
function planRun(site, { tasks, teammates, delayMs, flags = [] }) {
  const target = (index) => `out/piece${index}.txt`;
  const plan = {
    teammates: times(teammates, (index) => ({ name: `mate${index}`, role: "Generalist" })),
    tasks: times(tasks, (index) => ({ title: `Piece ${index}`, description: "Write it.", target_file: target(index) })),
  };
  const planPath = join(site.root, "plan.json");
  writeFileSync(planPath, JSON.stringify(plan));
  const script = (body) => {
    if (body.includes('"tool_result"')) return { ...answer, delayMs };
    const index = /Your task: Piece (\d+)/.exec(body)?.[1];
    return { ...call("write_file", { path: target(index), content: sourceMark(index) }), delayMs };
  };
  return async () => {
    rmSync(join(site.project, "out"), { recursive: true, force: true });
    const { figures, heard } = await site.converse(indusagi("team", "run", planPath, ...flags), script);
    check(heard.count === tasks * CALLS_A_TASK, `${heard.count} requests for ${tasks} tasks`);
    for (let index = 0; index < tasks; index++) {
      check(readFileSync(join(site.project, target(index)), "utf8") === sourceMark(index), `${target(index)} is wrong`);
    }
    return figures;
  };
}
