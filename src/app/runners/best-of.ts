import { describeBestOf } from "../../adapters/repl/describe-report.js";
import { skillPrompt } from "../../adapters/repl/skill-prompt.js";
import { unlessAborted } from "../../domain/abort.js";
import { textOf } from "../../domain/conversation/history.js";
import { fail, ok } from "../../domain/result.js";
import { runPlan } from "../../domain/team/lead/run-plan.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { RunEvent } from "../../ports/events.js";
import type { ModelCard } from "../../ports/model.js";
import { MAX_CANDIDATES } from "../../ports/plan-schema.js";
import type { Result } from "../../ports/result.js";
import type { TaskSpec } from "../../ports/team.js";
import { badUsage, fault } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { numberFlag, textFlag } from "../invocation/parse.js";
import { showRun } from "./one-shot.js";
import { PROMPT_NEEDS, readPrompt } from "./read-prompt.js";
import { defineRunner } from "./runner.js";

/** The title is also the subject of the task's commit. */
const TITLE_CHARS = 72;
const TEAMMATE = { name: "candidate", role: "Does what the user asks" };

const NEEDS = {
  ...PROMPT_NEEDS,
  output: T.Output,
  signal: T.Signal,
  settings: T.Settings,
  workspace: T.WorkspaceConfig,
  chosen: T.ChosenModel,
  models: T.Models,
  makeAgent: T.MakeAgent,
  maskStoredSecrets: T.MaskStoredSecrets,
  loadView: T.View,
  print: T.Print,
  paths: T.Paths,
  budget: T.Budget,
};
type Deps = Resolved<typeof NEEDS>;

interface Contest extends Pick<TaskSpec, "candidates" | "models" | "verify"> {
  readonly firstModel?: ModelCard;
}

/** Runs one prompt as a task with several candidates, and prints the answer of the one that lands. */
export const runner = defineRunner(NEEDS, async (deps) => {
  const { signal, chosen, models, output, workspace } = deps;
  const contest = contestOf(deps);
  if (!contest.ok) return badUsage(contest.error);
  const { firstModel, ...options } = contest.value;
  const prompt = (await unlessAborted(readPrompt(deps), signal)) ?? fail("stopped");
  if (!prompt.ok) return fault(prompt.error);
  if (prompt.value === "") return badUsage('flag "--best-of" needs a prompt. Give one, or pipe one in.');
  if (chosen.choice === "keyless" && !firstModel) return fault(NO_CREDENTIAL);

  const blocks = skillPrompt(prompt.value, workspace.skills ?? []);
  const description = blocks ? textOf({ role: "user", blocks }) : prompt.value;
  const title = oneLine(prompt.value, TITLE_CHARS);
  // The check is the task's and not the plan's, so that it may fail before the work.
  const plan = { teammates: [TEAMMATE], tasks: [{ title, description, ...options }] };
  // The lead's model chooses among those that pass, so it must be one that can be reached.
  const judge = chosen.choice === "keyless" && firstModel ? { model: models.open(firstModel) } : {};
  await deps.maskStoredSecrets();
  const agent = deps.makeAgent({ collection: "all", ...judge });
  const shown = showRun(agent, await deps.loadView(), signal, { folder: deps.paths.folder, budget: deps.budget });
  const onEvent = (event: RunEvent) => (isReport(event) ? undefined : shown.onEvent?.(event));
  const report = await runPlan(agent, plan, { ...shown, onEvent, goal: title });
  if (!report.ok) return fault(report.error);

  output.writeError(`${printable(describeBestOf(report.value).join("\n"))}\n`);
  const [task] = report.value.tasks;
  if (task?.status !== "completed") return fault("no candidate landed.");
  await deps.print(task.notes);
  return report.value.status === "completed" ? 0 : 1;
});

/** The report is told in this mode's own words, and not the view's. */
function isReport(event: RunEvent): boolean {
  return event.kind === "team" && event.event.kind === "ended";
}

function contestOf({ invocation, settings, models }: Deps): Result<Contest> {
  const candidates = numberFlag(invocation, "best-of") ?? 0;
  if (candidates < 2 || candidates > MAX_CANDIDATES)
    return fail(`flag "--best-of" expects a number from 2 to ${MAX_CANDIDATES}. For one attempt, leave it out.`);
  if (settings.tools?.collection === "read-only")
    return fail('flag "--best-of" needs the coding tools. Pass --tools coding.');
  if (settings.permissions?.mode === "read-only")
    return fail('flag "--best-of" needs to change files. Pass --permissions workspace.');
  const verify = textFlag(invocation, "verify");
  const names = textFlag(invocation, "models")
    ?.split(",")
    .map((name) => name.trim());
  if (!names) return ok({ candidates, verify });

  if (names.includes("")) return fail('flag "--models" expects names between its commas, as in: --models opus,sonnet');
  if (names.length > candidates)
    return fail(
      `flag "--models" names ${names.length} models for ${candidates} attempts. Raise --best-of, or name fewer.`,
    );
  const cards: ModelCard[] = [];
  for (const name of names) {
    const card = models.find(name);
    if (!card.ok) return fail(`flag "--models" has a wrong value: ${card.error}`);
    cards.push(card.value);
  }
  return ok({ candidates, verify, models: names, firstModel: cards[0] });
}
