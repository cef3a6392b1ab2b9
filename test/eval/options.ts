import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { check } from "../bench/harness/job.js";
import { AGENTS } from "./agents.js";
import { findEndpoint } from "./endpoint.js";
import { HALVES, TASKS } from "./tasks/index.js";

export interface Limits {
  steps: number;
  seconds: number;
  maxTokens: number;
  window: number;
}

export type Options = ReturnType<typeof readOptions>;

const PROTOCOLS = ["openai-chat", "openai-responses", "anthropic", "gemini"];
const NAMES = AGENTS.map(({ name }) => name);
/** indusagi's own default limit, which must not be the one that ends a run. */
const MOST_STEPS = 200;

export const USAGE = `Usage: npm run eval -- --model <id> [options]
  --base-url <url>    Your own server, such as http://127.0.0.1:8080/v1
  --protocol <name>   What that server speaks: ${PROTOCOLS.join(", ")}
  --key-env <name>    The variable that holds the key
  --half <name>       tune or report (default: both)
  --tasks <list>      Only the tasks whose ids contain one of these words
  --only <list>       Among ${NAMES.join(", ")}
  --seeds <list>      Each task runs once for each seed (default: 1)
  --steps <n>         Model replies in one run (default: 30)
  --seconds <n>       The time for one run (default: 600)
  --max-tokens <n>    Output tokens in one reply (default: 16000, if the model allows it)
  --window <n>        The context window (default: the catalog's)
  --out <folder>      Where results go and are resumed from (default: eval-results/<model>)
  --unconfined        Run the peers and the checks without bubblewrap`;

export function readOptions(args: string[], env) {
  const texts = "model base-url protocol key-env half tasks only seeds steps seconds max-tokens window out".split(" ");
  const options = Object.fromEntries(texts.map((name) => [name, { type: "string" }]));
  const { values } = parseArgs({ args, options: { ...options, unconfined: { type: "boolean" } } });
  const { model, protocol, "base-url": baseUrl, "key-env": keyEnv } = values;
  check(model, "Name a model with --model.");
  check(
    !baseUrl || /^https?:\/\/[^?#@]+$/.test(baseUrl),
    "--base-url takes an http or https URL, with no query or user.",
  );
  check(!protocol || baseUrl, "--protocol goes with --base-url.");
  checkAmong("protocol", protocol, PROTOCOLS);
  const endpoint = findEndpoint({ model, baseUrl, protocol, keyEnv }, env);
  const { card } = endpoint;
  const number = (name, usual) => wholeNumber(name, values[name] ?? usual);
  const limits: Limits = {
    steps: number("steps", 30),
    seconds: number("seconds", 600),
    maxTokens: number("max-tokens", Math.min(16_000, card.maxOutputTokens)),
    window: number("window", card.contextWindow),
  };
  check(limits.steps <= MOST_STEPS, `--steps takes at most ${MOST_STEPS}.`);
  check(limits.seconds <= 86_400, "--seconds takes at most 86400.");
  check(limits.maxTokens < limits.window, "--max-tokens must be less than --window.");
  const folderName = `${card.provider}-${card.id}`.replace(/[^\w.-]+/g, "-");
  return {
    endpoint,
    limits,
    tasks: chooseTasks(values.half, values.tasks?.split(",")),
    agents: chooseAgents(values.only?.split(",")),
    seeds: [...new Set<number>((values.seeds ?? "1").split(",").map((seed) => wholeNumber("seeds", seed)))],
    out: values.out
      ? resolve(env.INIT_CWD ?? "", values.out)
      : resolve(import.meta.dirname, "../../eval-results", folderName),
    unconfined: Boolean(values.unconfined),
  };
}

function chooseTasks(half, words = [""]) {
  checkAmong("half", half, HALVES);
  const inHalf = TASKS.filter((task) => !half || task.half === half);
  const unmatched = words.find((word) => !inHalf.some(({ id }) => id.includes(word)));
  check(!unmatched, `No task's id contains "${unmatched}". The ids are ${inHalf.map(({ id }) => id).join(", ")}.`);
  return inHalf.filter(({ id }) => words.some((word) => id.includes(word)));
}

function chooseAgents(names) {
  for (const name of names ?? []) checkAmong("only", name, NAMES);
  return AGENTS.filter(({ name, optional }) => (names ? names.includes(name) : !optional));
}

function checkAmong(flag, value, allowed) {
  check(value === undefined || allowed.includes(value), `--${flag} takes ${allowed.join(", ")}, and not "${value}".`);
}

function wholeNumber(flag, value) {
  check(/^[1-9]\d{0,8}$/.test(value), `--${flag} takes whole numbers above zero, and not "${value}".`);
  return Number(value);
}
