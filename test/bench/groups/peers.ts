import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CONTENDERS, commandsOf } from "../contenders.js";
import { checkHolds, type Job, Skipped, times } from "../harness/job.js";
import { ANSWER, answer } from "../harness/model.js";
import { inTerminal } from "../harness/pty.js";
import { PROMPT, sourceMark, sourcePath } from "../harness/site.js";

const FILES = 200;
/** No program draws this letter unless it is typed. */
const KEY = "ж";
const RETYPE_MS = 20;
const SETTLE_MS = 2000;
const IDLE_MS = 1000;

const ROWS = [
  {
    name: "answer",
    work: "One prompt, and a one-word reply.",
    goal: { time: 0.4, memory: 0.42 },
    prepare:
      (site, { oneShot }) =>
      async () => {
        const { figures, heard } = await site.converse(oneShot, [answer]);
        checkHolds(heard.first, PROMPT, "the request");
        return { ...figures, "request bytes": heard.first.length };
      },
  },
  {
    name: "shell50",
    work: "50 steps, each one `echo` command.",
    goal: { time: 0.35, memory: 0.47 },
    // The quotes keep the mark out of the command, so that only its output can hold it.
    prepare: (site, { oneShot }, { shell }) => steps(site, oneShot, 50, (index) => shell(`echo 'mark'-${index}-end`)),
  },
  {
    name: "read200",
    work: "200 steps, each reading another 40-line, 2.5 KB file.",
    goal: { time: 0.38, memory: 0.5 },
    prepare(site, { oneShot }, { read }) {
      if (!read) throw new Skipped("it has no read tool");
      return steps(site, oneShot, FILES, (index) => read(join(site.project, sourcePath(index))));
    },
  },
  {
    name: "stream50k",
    work: "One reply in 50,000 deltas.",
    goal: { time: 0.65, memory: 0.5 },
    prepare(site, { oneShot }) {
      const pieces = times(50_000, (index) => `word${index} `);
      const script = [{ pieces }];
      return async () => (await site.converse(oneShot, script, { prints: pieces.join("").trim() })).figures;
    },
  },
  {
    name: "tui",
    work: "From the start until a typed key is on the screen; then the memory and CPU time of all its idle processes.",
    goal: { time: 0.5, memory: 0.6 },
    prepare:
      (site, { tui }) =>
      () =>
        inTerminal(tui, site, takeKeyAndIdle),
  },
  {
    name: "tui-answer",
    work: "From the start until a typed prompt's answer is on the screen, since a program may take keys while it loads.",
    prepare(site, { tui }, { name }) {
      if (name === "node") throw new Skipped("it has no prompt");
      site.model.play(() => ({ ...answer }));
      return () => inTerminal(tui, site, askAndHear);
    },
  },
];

export const peers: Job[] = ROWS.map(({ name, work, goal, prepare }) => ({
  name,
  work,
  goal: goal && `${goal.time} of the best peer's time, and ${goal.memory} of the lightest one's memory`,
  cases: CONTENDERS.map((contender) => ({
    label: contender.label,
    contender: contender.name,
    async prepare(site) {
      const commands = await commandsOf(contender, site);
      site.fill(FILES);
      return prepare(site, commands, contender);
    },
  })),
  compare: againstBestPeer,
}));

function steps(site, argv, count, callAt) {
  const script = [...times(count, callAt), answer];
  return async () => {
    const { figures, heard } = await site.converse(argv, script);
    for (const mark of times(count, sourceMark)) checkHolds(heard.last, mark, "the last request");
    return figures;
  };
}

/** Some programs drop what is typed before they are ready. */
function typeUntil({ type, sees }, key, wanted) {
  type(key);
  const typing = setInterval(() => type(key), RETYPE_MS);
  return sees(wanted).finally(() => clearInterval(typing));
}

async function askAndHear(terminal) {
  await typeUntil(terminal, KEY, KEY);
  return { ms: (await typeUntil(terminal, "\r", ANSWER)) - terminal.startedAt };
}

async function takeKeyAndIdle(terminal) {
  const { startedAt, usage } = terminal;
  const shownAt = await typeUntil(terminal, KEY, KEY);
  await sleep(SETTLE_MS);
  const before = usage();
  await sleep(IDLE_MS);
  const { mb, cpuMs } = usage();
  return { ms: shownAt - startedAt, MB: mb, "idle CPU ms a second": Math.max(0, cpuMs - before.cpuMs) };
}

function againstBestPeer(row, rows) {
  const isPeer = ({ contender }) => CONTENDERS.some(({ name, peer }) => peer && name === contender);
  const rivals = rows.filter(isPeer);
  if (isPeer(row) || rivals.length === 0) return {};
  const ratio = (column) => row.medians[column] / Math.min(...rivals.map(({ medians }) => medians[column]));
  return { "time ÷ best peer": ratio("ms"), ...(row.medians.MB && { "memory ÷ best peer": ratio("MB") }) };
}
