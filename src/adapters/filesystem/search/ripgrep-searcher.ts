import { fail, ok } from "../../../domain/result.js";
import { formatDuration } from "../../../domain/text/amounts.js";
import type { Searcher } from "../../../ports/files.js";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import { findProgram, isProgram } from "../../base/process/find-program.js";
import type { ProcessSupervisor } from "../../base/process/supervisor.js";
import { HitCollector } from "./hit-collector.js";
import { followRipgrep, ripgrepArguments } from "./ripgrep-run.js";
import { planSearch, type SearchPlan } from "./search-plan.js";

export interface SearcherOptions {
  readonly supervisor: ProcessSupervisor;
  /** Only its `PATH` is used, to find a second choice of ripgrep. Ripgrep itself gets no environment. */
  readonly env: Environment;
  /** In place of the packaged ripgrep. */
  readonly binary?: string;
  readonly timeLimitMs?: number;
}

/** Searches with the packaged ripgrep, else one on `PATH`, else a slower searcher that needs no program. */
export function createSearcher({ supervisor, env, binary, timeLimitMs = 30_000 }: SearcherOptions): Searcher {
  let located: Promise<string | undefined> | undefined;

  async function run(plan: SearchPlan, collector: HitCollector, halt: AbortSignal): Promise<Result<void>> {
    located ??= locateRipgrep(binary, env);
    const program = await located;
    if (halt.aborted) return ok();
    if (!program) return (await import("./plain-search.js")).plainSearch(plan, collector, halt);
    const ripgrep = supervisor.spawn(program, ripgrepArguments(plan), { cwd: plan.folder, env: {} });
    return followRipgrep(ripgrep, plan, collector, halt);
  }

  return {
    async search(query, signal) {
      const plan = await planSearch(query);
      if (!plan.ok) return plan;
      const collector = new HitCollector(plan.value);
      const halt = new AbortController();
      const stop = () => halt.abort();
      const timer = setTimeout(stop, timeLimitMs);
      signal.addEventListener("abort", stop);
      try {
        const ran = signal.aborted ? ok() : await run(plan.value, collector, halt.signal);
        if (signal.aborted) return fail("the search was stopped");
        const timeUp = `stopped after ${formatDuration(timeLimitMs)}; narrow the path or the file pattern`;
        return ran.ok ? ok(collector.findings(halt.signal.aborted ? timeUp : undefined)) : ran;
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", stop);
      }
    },
  };
}

async function locateRipgrep(binary: string | undefined, env: Environment): Promise<string | undefined> {
  const first = binary ?? (await import("@vscode/ripgrep").catch(() => undefined))?.rgPath;
  return first && isProgram(first) ? first : findProgram("rg", env);
}
