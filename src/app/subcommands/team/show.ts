import { basename } from "node:path";
import { describeCandidate, describeTask, indented } from "../../../adapters/repl/describe-report.js";
import { checkVerdict } from "../../../adapters/repl/describe-team-event.js";
import { commandLineRemedy } from "../../../adapters/repl/remedies.js";
import { ok } from "../../../domain/result.js";
import { reportOf } from "../../../domain/team/lead/report.js";
import { patchName } from "../../../domain/team/runtime/team.js";
import type { TaskState, TeamState } from "../../../domain/team/runtime/team-state.js";
import { revealed } from "../../../domain/text/printable.js";
import type { Result } from "../../../ports/result.js";
import type { TreeId } from "../../../ports/snapshots.js";
import type { TaskReport } from "../../../ports/team.js";
import type { CheckRun } from "../../../ports/team-store.js";
import { fault } from "../../boot/context.js";
import type { Resolved } from "../../container/module.js";
import { TOKENS as T } from "../../container/tokens.js";
import type { Outcome } from "../../runners/runner.js";
import { FIND_NEEDS, teamAndTasks, teamsOf } from "./find.js";

export const SHOW_NEEDS = { ...FIND_NEEDS, io: T.Io, loadSnapshots: T.Snapshots, print: T.Print };
type Deps = Resolved<typeof SHOW_NEEDS>;

interface Diff {
  readonly heading: string;
  readonly patch: Result<string>;
}

/** Prints a team's report, or one task's status, last check and diff. */
export async function show(deps: Deps, words: readonly string[]): Outcome {
  const found = teamAndTasks(await teamsOf(deps), words);
  if (!found.ok) return fault(found.error);
  const { team, tasks } = found.value;
  const [task, second] = tasks;
  if (second) return fault(`"${words[0]}" is no team, and only one task can be shown. See: indusagi team list`);
  const report = reportOf(team, howToGoOn(team));
  if (!task) return deps.print(JSON.stringify(report, null, 2));

  const reported = report.tasks[task.index] as TaskReport;
  const diffs = await diffsOf(deps, team.charter.name, task, reported);
  const sections = [describeTask(reported, task.index), checkLines(task.lastCheck, reported), ...diffs.map(diffLines)];
  const text = sections.map((lines) => lines.join("\n")).join("\n\n");
  // The user judges this diff, so a control character in it is shown and not dropped.
  return deps.print(deps.io.terminals?.output ? revealed(text.replaceAll("\r\n", "\n")) : text);
}

function howToGoOn({ charter, ending, isResumable }: TeamState): string | undefined {
  const command = commandLineRemedy({ code: "resume_team", team: charter.name });
  if (!ending) return `Unfinished: it is still running, or it was stopped. To go on: ${command}`;
  return isResumable ? `The model failed. To try again: ${command}` : undefined;
}

function checkLines(check: CheckRun | undefined, { checked }: TaskReport): string[] {
  // A journal of version 1 holds only the verdict.
  if (!check) return [checked ? "Its check passed, but the output was not kept." : "No check has run on its work."];
  const { command, tasks, output } = check;
  const batch = tasks.length > 1 ? `, on tasks ${tasks.map((index) => index + 1).join(", ")} together` : "";
  return [`Last check${batch}: ${command} ${checkVerdict(check)}`, ...indented(output)];
}

function diffLines({ heading, patch }: Diff): string[] {
  if (!patch.ok) return [`${heading}: its diff is no longer kept (${patch.error}).`];
  return patch.value === "" ? [`${heading}: no changes.`] : [`${heading}:`, patch.value.replace(/\n$/, "")];
}

async function diffsOf(deps: Deps, team: string, task: TaskState, { candidates = [] }: TaskReport): Promise<Diff[]> {
  const { stage } = task;
  const store = await deps.loadStore();
  const kept = async (path: string | undefined) => (path ? store.readPatch(team, basename(path, ".patch")) : ok(""));
  const between = async (base: TreeId, tree: TreeId) => (await deps.loadSnapshots()).patch(base, tree);
  const diffs: Diff[] = [];
  if (stage.kind === "completed") {
    const stored = stage.files.length > 0 ? await store.readPatch(team, patchName(task)) : ok("");
    const patch = stored.ok || stage.base === undefined ? stored : await between(stage.base, stage.tree);
    diffs.push({ heading: "What landed", patch });
  } else if (stage.kind === "failed" && (stage.patch || candidates.length === 0)) {
    diffs.push({ heading: "Its work, which didn't land", patch: await kept(stage.patch) });
  } else if (stage.kind === "working" || stage.kind === "checking") {
    const { base, tree } = stage.conflict?.own ?? stage;
    diffs.push({ heading: "Its work, as of its last finished attempt", patch: await between(base, tree) });
  } else if (stage.kind === "competing") {
    for (const { index, tree } of stage.ended)
      diffs.push({ heading: `Candidate ${index}`, patch: await between(stage.base, tree) });
  }
  for (const [index, candidate] of candidates.entries()) {
    if (!candidate.chosen)
      diffs.push({ heading: describeCandidate(candidate, index), patch: await kept(candidate.patch) });
  }
  return diffs;
}
