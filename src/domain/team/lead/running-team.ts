import type { TeamReport } from "../../../ports/team.js";
import type { ToolResult } from "../../../ports/tool.js";
import type { LeadContext } from "../../agent/team-runner.js";
import type { BackgroundWork } from "../../run/run.js";
import { clipMiddle } from "../../text/clip.js";
import { teamStillRunning } from "../../text/result-wording.js";
import { boardText } from "../runtime/prompts.js";
import type { TaskState } from "../runtime/team-state.js";
import type { TeamRun } from "./team-run.js";

/** Shared among the tasks' notes and reasons, in what the lead's model reads. */
const MAX_REPORTED_CHARS = 16_000;
const MAX_NEWS_CHARS = 4000;
const GO_ON = "Call manage_team to add, retry or cancel tasks, or with no arguments to go on waiting.";

/** A team as its lead sees it: something to wait for, which wakes the lead early if it is needed. */
export class RunningTeam implements BackgroundWork {
  readonly finished: Promise<TeamReport>;
  readonly #news: string[] = [];
  #wake = () => {};

  /** `work` runs the team to its end, and cleans up. */
  constructor(
    readonly teamRun: TeamRun,
    private readonly lead: Pick<LeadContext, "run" | "steering">,
    work: () => Promise<TeamReport>,
  ) {
    lead.run.background = this;
    this.finished = work();
    // A failure is for whoever waits next.
    this.finished.catch(() => {});
  }

  taskFailed({ index, title, stage }: TaskState): void {
    const reason = "reason" in stage ? clipMiddle(stage.reason, MAX_NEWS_CHARS) : "";
    this.#news.push(`Task ${index} ("${title}") failed. ${reason}`);
    this.#wake();
  }

  /** The report, or what the lead should hear while the team goes on. Only a model that can answer is woken. */
  async next(): Promise<ToolResult> {
    const { run, steering } = this.lead;
    const woken = new Promise<void>((resolve) => {
      if (!steering) return;
      this.#wake = resolve;
      if (this.#news.length > 0 || steering.isWaiting) resolve();
    });
    const stopListening = steering?.onPost(() => this.#wake());
    const report = await Promise.race([this.finished, woken]).finally(stopListening);
    if (report) {
      run.background = undefined;
      return resultOf(report);
    }
    const { state } = this.teamRun.team;
    const news = this.#news.length > 0 ? this.#news.splice(0) : ["The user has a message for you."];
    return {
      output: [teamStillRunning(state.charter.name), ...news, boardText(state), GO_ON].join("\n\n"),
    };
  }
}

export function resultOf(report: TeamReport): ToolResult {
  const share = Math.max(Math.floor(MAX_REPORTED_CHARS / report.total_tasks), 100);
  const tasks = report.tasks.map(({ notes, reason, ...task }) => ({
    ...task,
    notes: clipMiddle(notes, share),
    reason: reason && clipMiddle(reason, share),
  }));
  const reason = report.reason && clipMiddle(report.reason, MAX_REPORTED_CHARS / 2);
  return { output: JSON.stringify({ ...report, reason, tasks }), isError: report.status !== "completed" };
}
