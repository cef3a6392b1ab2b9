import { fail, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import type { SupervisedProcess } from "../../base/process/supervisor.js";
import { type HitCollector, MAX_LINE_LENGTH } from "./hit-collector.js";
import type { SearchPlan } from "./search-plan.js";

const MAX_ERROR_LENGTH = 16_000;
/** Ripgrep cuts by its own measure. This leaves the cut, and its mark, to the collector. */
const MAX_COLUMNS = MAX_LINE_LENGTH * 4;
const COMMON = ["--no-config", "--hidden", "--null", "--color=never", "--glob=!.git"];
const ONLY_GIT_RULES = ["--no-ignore-dot", "--no-ignore-global", "--no-ignore-messages"];
const MATCHES = [
  "--line-number",
  "--with-filename",
  "--no-heading",
  "--crlf",
  "--engine=auto",
  "--max-columns-preview",
];
/** The last part of a glob, if it is so plain that ripgrep is sure to read it as we do. */
const PLAIN_NAME = /^(?!!)(?:[^\\]*\/)?((?!.*\*\*)[\w*.-]+(?:\{\w+(?:,\w+)+\})?)$/;
const BINARY_NOTICE = /^.*: (?:WARNING: stopped searching binary file|binary file matches) .*\n/gm;
const PATH_PROBLEM = /^(?:rg: )?\.\/(.+)/;

export function ripgrepArguments({ query, file, repository, skip }: SearchPlan): string[] {
  const args = [
    ...COMMON,
    ...ONLY_GIT_RULES,
    ...skip.map((path) => `--glob=!/${path.replace(/[^\w/\x80-\uffff]/g, "\\$&")}`),
  ];
  // Inside a repository, this would let in the ignore files above it.
  if (!repository) args.push("--no-require-git");
  // A type spares it reading most unwanted files. A `--glob` would bring back ignored ones.
  const name = PLAIN_NAME.exec(query.filePattern ?? "")?.[1];
  if (name) args.push(`--type-add=wanted:${name}`, "--type=wanted");
  if (query.contentPattern === undefined) args.push("--files");
  else {
    // It buffers each file's matches, so the count bounds its memory.
    const limits = [
      `--max-columns=${MAX_COLUMNS}`,
      `--max-count=${Math.min(Math.ceil(query.maxResults) + 1, 2 ** 31)}`,
    ];
    args.push(...MATCHES, ...limits, `--regexp=${query.contentPattern}`);
  }
  return [...args, "--", `./${file ?? ""}`];
}

/** Feeds ripgrep's output to the collector until it ends, the collector is full, or `halt` fires. */
export async function followRipgrep(
  ripgrep: SupervisedProcess,
  plan: SearchPlan,
  collector: HitCollector,
  halt: AbortSignal,
): Promise<Result<void>> {
  const { child } = ripgrep;
  const take = plan.query.contentPattern === undefined ? takePaths : takeMatches;
  const stop = () => void ripgrep.stop();
  let pending = "";
  let errors = "";
  child.stdout?.setEncoding("utf8").on("data", (text: string) => {
    if (collector.capped) return;
    pending = take(pending + text, collector);
    if (collector.capped) stop();
  });
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    if (errors.length < MAX_ERROR_LENGTH) errors += text;
  });
  halt.addEventListener("abort", stop);
  const [exit] = await Promise.all([ripgrep.exit, new Promise((drained) => child.once("close", drained))]);
  halt.removeEventListener("abort", stop);

  if ("error" in exit) return fail(`ripgrep didn't start: ${exit.error.message}`);
  const problems = errors.split("\n").flatMap((line) => PATH_PROBLEM.exec(line)?.[1] ?? []);
  for (const problem of problems) collector.missed(problem);
  if (plan.file && pending !== "" && !collector.capped) collector.missed(`${plan.file}: a binary file, which matches`);
  const explained = exit.code <= 1 || (exit.code === 2 && problems.length > 0) || collector.capped || halt.aborted;
  return explained ? ok() : fail(errors.replace(/^rg: /, "").trim() || `ripgrep ended with code ${exit.code}`);
}

/** Takes each whole `./path NUL`, and returns the rest. */
function takePaths(output: string, collector: HitCollector): string {
  const paths = output.split("\0");
  const rest = paths.pop() ?? "";
  for (const path of paths) collector.add(path.slice(2));
  return rest;
}

/** Takes each whole `./path NUL line:text LF`, and returns the rest. */
function takeMatches(output: string, collector: HitCollector): string {
  const record = /([^\0]*)\0(\d+):([^\n]*)\n/y;
  let taken = 0;
  for (let found = record.exec(output); found; found = record.exec(output)) {
    const [, path = "", line, text = ""] = found;
    collector.add(path.replace(BINARY_NOTICE, "").slice(2), { line: Number(line), text });
    taken = record.lastIndex;
  }
  return output.slice(taken);
}
