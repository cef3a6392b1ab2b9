import { resolve } from "node:path";
import { runControls } from "../../../adapters/repl/agent-controls.js";
import { describeReport } from "../../../adapters/repl/describe-report.js";
import { modelName } from "../../../domain/conversation/usage.js";
import { runPlan } from "../../../domain/team/lead/run-plan.js";
import { printable } from "../../../domain/text/printable.js";
import type { RunEvent } from "../../../ports/events.js";
import type { TeamDefinition } from "../../../ports/team-store.js";
import { type AgentDeps, fault } from "../../boot/context.js";
import { screenFor } from "../../boot/io.js";
import { NO_CREDENTIAL } from "../../boot/model-choice.js";
import type { Resolved } from "../../container/module.js";
import { TOKENS as T } from "../../container/tokens.js";
import type { Outcome } from "../../runners/runner.js";
import type { TeamRequest } from "./requests.js";

export const LEAD_NEEDS = {
  invocation: T.Invocation,
  io: T.Io,
  host: T.Host,
  output: T.Output,
  signal: T.Signal,
  notices: T.Notices,
  paths: T.Paths,
  chosen: T.ChosenModel,
  models: T.Models,
  budget: T.Budget,
  loadView: T.View,
  makeAgent: T.MakeAgent,
  maskStoredSecrets: T.MaskStoredSecrets,
  print: T.Print,
};
type Deps = Resolved<typeof LEAD_NEEDS>;

/** Runs a team in the mode's view, and prints its report. */
export async function lead(deps: Deps, { input, goal, stored, needsLeadModel }: TeamRequest): Outcome {
  const { chosen, signal, notices, output } = deps;
  await deps.maskStoredSecrets();
  const agent = deps.makeAgent({ collection: "all", ...(stored && asStored(deps, stored)) });
  const isKeyless = chosen.choice === "keyless" && modelName(agent.model.card) === modelName(chosen.card);
  if (isKeyless && needsLeadModel) return fault(NO_CREDENTIAL);

  const view = await deps.loadView();
  const isFullScreen = screenFor(deps) !== undefined;
  const tell = (text: string) => output.writeError(`${printable(text)}\n`);
  // The team view covers the transcript and then vanishes, so warnings are printed once it has closed.
  const warnings: string[] = [];
  if (isFullScreen) notices.showWith((text) => warnings.push(text));
  const onEvent = (event: RunEvent) => {
    if (isFullScreen && event.kind === "notice") warnings.push(event.text);
    return view.render(event);
  };
  view.attach?.({ ...runControls(agent, { folder: deps.paths.folder, budget: deps.budget }), isTeamOnly: true });
  const report = await runPlan(agent, input, { signal, approvals: view.ask !== undefined, onEvent, goal });
  await view.close();
  notices.showWith(tell);
  for (const warning of warnings) tell(warning);

  if (!report.ok) return fault(report.error);
  await deps.print(JSON.stringify(report.value, null, 2));
  if (isFullScreen) tell(describeReport(report.value).join("\n"));
  return report.value.status === "completed" ? 0 : 1;
}

/** A team goes on in its own folder, and with its own model unless a flag names another. */
function asStored({ paths, chosen, models }: Deps, { folder, model }: TeamDefinition): AgentDeps {
  const card = chosen.choice === "named" ? undefined : models.find(model);
  return { folder: resolve(paths.project, folder), ...(card?.ok && { model: models.open(card.value) }) };
}
