import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { check } from "../bench/harness/job.js";
import { writeFiles } from "../support/scratch.js";
import { parseLines, toLines } from "./json-lines.js";
import type { Run, RunResult } from "./run.js";

/**
 * Opens an output folder. `setup` is all that must be the same for results to be comparable, so a folder that recorded
 * another value for any of its keys is refused. `redact` is applied to all that is written.
 */
export function openResults(folder: string, setup: Record<string, unknown>, redact: (text: string) => string) {
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "");
  const results: RunResult[] = parseLines(read("results.jsonl"));
  const earlier = results.length > 0 ? JSON.parse(read("setup.json")) : {};
  const changed = Object.keys(setup).filter((key) => key in earlier && !isDeepStrictEqual(earlier[key], setup[key]));
  const differences = changed.map((key) => `${key} was ${JSON.stringify(earlier[key])}`).join(", ");
  check(changed.length === 0, `${folder} holds results of another setup: ${differences}. Name a new one with --out.`);
  writeFiles(folder, { "setup.json": `${JSON.stringify({ ...earlier, ...setup }, null, 2)}\n` });
  // A line that an interruption tore must not swallow the next.
  if (/[^\n]$/.test(read("results.jsonl"))) appendFileSync(join(folder, "results.jsonl"), "\n");

  return {
    find: ({ agent, task, seed }: Run) =>
      results.find((result) => result.agent === agent.name && result.task === task.id && result.seed === seed),

    add(result: RunResult) {
      appendFileSync(join(folder, "results.jsonl"), redact(toLines([result])));
      results.push(result);
    },

    keepTranscript({ agent, task, seed }: Run, files: Record<string, string>) {
      const place = join(folder, "transcripts", task.id, `${agent.name}-${seed}`);
      rmSync(place, { recursive: true, force: true });
      writeFiles(place, Object.fromEntries(Object.entries(files).map(([name, text]) => [name, redact(text)])));
    },
  };
}
