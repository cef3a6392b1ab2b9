import type { RunError } from "../../../ports/events.js";
import type { Result } from "../../../ports/result.js";
import { fail, ok } from "../../result.js";
import { clipMiddle } from "../../text/clip.js";
import type { JobRunner, Trees } from "../runtime/job-runner.js";
import { JOURNAL_UNWRITABLE, type Team } from "../runtime/team.js";
import type { TaskState } from "../runtime/team-state.js";

const MAX_STORED_CHARS = 8000;
/** A check must fail this many times on the same files before a task or the project is blamed. */
export const TRIES_TO_CONFIRM = 2;

export interface CheckFailure {
  readonly command: string;
  readonly output: string;
}

/** The checks that failed, which is none if all passed. An error means that one of them couldn't run. */
export type Verdict = Result<readonly CheckFailure[], RunError>;

/** Runs checks, and remembers their results, so that none runs more often than it must and a flaky one is noticed. */
export class Checks {
  readonly #failures = new Map<string, { readonly count: number; readonly output: string }>();

  constructor(
    private readonly team: Team,
    private readonly jobs: JobRunner,
    private readonly maxParallel: number,
  ) {}

  /** Runs each command until it has passed on the tree, or has failed `tries` times on it. */
  async run(commands: readonly string[], trees: Trees, tasks: readonly TaskState[], tries: number): Promise<Verdict> {
    const waiting = [...commands];
    const failures: CheckFailure[] = [];
    let error: RunError | undefined;
    const work = async () => {
      for (let command = waiting.shift(); command !== undefined && !error; command = waiting.shift()) {
        const verdict = await this.#runOne(command, trees, tasks, tries);
        if (verdict.ok) failures.push(...verdict.value);
        else error ??= verdict.error;
      }
    };
    await Promise.all(Array.from({ length: this.maxParallel }, work));
    if (error) return fail(error);
    // A confirmed failure is forgotten, since the next try may have other dependencies.
    if (tries >= TRIES_TO_CONFIRM)
      for (const { command } of failures) this.#failures.delete(`${trees.tree} ${command}`);
    return ok(failures);
  }

  async #runOne(command: string, trees: Trees, tasks: readonly TaskState[], tries: number): Promise<Verdict> {
    const { team } = this;
    const key = `${trees.tree} ${command}`;
    while (!team.state.hasPassed(command, trees.tree)) {
      const earlier = this.#failures.get(key);
      if (earlier && earlier.count >= tries) return ok([{ command, output: earlier.output }]);
      const shownUnder = tasks.find((task) => task.verify === command) ?? tasks[0];
      const { error, passed = false, text: output } = await this.jobs.check(command, trees, shownUnder);
      if (error) return fail(error);
      if (!passed) this.#failures.set(key, { count: (earlier?.count ?? 0) + 1, output });
      const judged =
        command === team.state.charter.plan.verify ? tasks : tasks.filter(({ verify }) => verify === command);
      const run = {
        command,
        passed,
        tasks: judged.map(({ index }) => index),
        ...(passed && earlier && { flaky: true }),
      };
      const stored = clipMiddle(output, MAX_STORED_CHARS);
      if (!(await team.record({ type: "check", ...run, tree: trees.tree, output: stored })))
        return fail({ kind: "invalid_state", message: JOURNAL_UNWRITABLE });
      await team.emit({ kind: "check", ...run, task: shownUnder?.index, candidate: trees.candidate, output });
    }
    return ok([]);
  }
}

export function describeFailures(failures: readonly CheckFailure[], where: string): string {
  return failures.map(({ command, output }) => `The check \`${command}\` ${where}:\n${output}`).join("\n");
}
