import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { runControls, type StatusDeps } from "../../adapters/repl/agent-controls.js";
import { attachWith } from "../../adapters/repl/attachments.js";
import { parseSlashCommand, skillPrompt } from "../../adapters/repl/skill-prompt.js";
import { stockPromptFor, withinLimits } from "../../adapters/repl/stock-prompts.js";
import { unlessAborted } from "../../domain/abort.js";
import type { Agent } from "../../domain/agent/agent.js";
import { blocksOf } from "../../domain/agent/input.js";
import { pendingCalls } from "../../domain/conversation/history.js";
import { flawOf, jsonText } from "../../domain/hooks/output-schema.js";
import { fail, ok } from "../../domain/result.js";
import type { RunOptions } from "../../domain/run/run-options.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { InteractiveView } from "../../ports/view.js";
import { badUsage, fault } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { textFlag } from "../invocation/parse.js";
import { PROMPT_NEEDS, readPrompt } from "./read-prompt.js";
import { defineRunner } from "./runner.js";

const NEEDS = {
  ...PROMPT_NEEDS,
  signal: T.Signal,
  paths: T.Paths,
  workspace: T.WorkspaceConfig,
  validator: T.Validator,
  openAgent: T.OpenAgent,
  loadView: T.View,
  print: T.Print,
  tree: T.WorkingTree,
  files: T.Files,
  budget: T.Budget,
};
type Deps = Resolved<typeof NEEDS>;

/** Runs one prompt. `indusagi` streams the text; `agent`, or an output schema, prints only the final answer. */
export const runner = defineRunner(NEEDS, async (deps) => {
  const { invocation, signal, workspace, openAgent, loadView, print } = deps;
  if (isUnknownCommand(deps))
    return badUsage(`There is no command ${invocation.prompt} to run here. \`indusagi doctor\` lists yours.`);
  const schema = await outputSchema(deps);
  if (!schema.ok) return badUsage(schema.error);
  const prompt = (await unlessAborted(readPrompt(deps), signal)) ?? fail("stopped");
  if (!prompt.ok) return fault(prompt.error);
  const resumes = invocation.flags.continue || invocation.flags.resume;
  if (prompt.value === "" && !resumes) return 0;

  const opened = await openAgent();
  if (!opened.ok) return opened.error;
  const { agent, keyless } = opened.value;
  // With no prompt, a turn that was cut short carries on.
  const { messages } = agent.conversation.state;
  const isCutShort = pendingCalls(messages).length > 0 || (messages.at(-1)?.role ?? "assistant") !== "assistant";
  if (prompt.value === "" && !isCutShort) return 0;
  if (keyless) return fault(NO_CREDENTIAL);

  const { skills = [] } = workspace;
  const compose = stockPromptFor(prompt.value, skills);
  const stock = await compose?.({ agent, tree: deps.tree, folder: deps.paths.folder, signal });
  if (stock?.ok === false) return badUsage(stock.error);
  const composed = stock?.value;
  if (typeof composed === "string") return schema.value ? fault(composed) : print(composed);
  const blocks = composed?.blocks ?? skillPrompt(prompt.value, skills) ?? blocksOf(prompt.value);
  // Piped text is someone else's, so only the command line's words can attach a file.
  const mentions = { attach: attachWith(agent, deps.files), typed: invocation.prompt };
  const shown = showRun(agent, await loadView(), signal, { folder: deps.paths.folder, budget: deps.budget });
  const options = { ...shown, ...mentions, outputSchema: schema.value };
  let streamed = false;
  agent.subscribe(({ kind }) => {
    streamed ||= kind === "text_delta";
  });
  const { error, answer } = await withinLimits(agent, composed, () =>
    agent.submit(prompt.value === "" ? undefined : blocks, options),
  );
  if (error) return fault(error.message);
  if (schema.value) return print(jsonText(answer));
  return invocation.command === "agent" || !streamed ? print(answer) : 0;
});

/** Connects an agent to the mode's view, for a run outside a REPL. */
export function showRun(agent: Agent, view: InteractiveView, signal: AbortSignal, status: StatusDeps): RunOptions {
  view.attach?.(runControls(agent, status));
  return { signal, approvals: view.ask !== undefined, onEvent: (event) => view.render(event) };
}

/** A `/word` by itself is a mistake, unless it is a path. With more words, it may begin a sentence about a route. */
function isUnknownCommand({ invocation: { prompt = "" }, workspace: { skills = [] } }: Deps): boolean {
  if (parseSlashCommand(prompt)?.args !== "") return false;
  return !skillPrompt(prompt, skills) && !stockPromptFor(prompt, skills) && !existsSync(prompt.trim());
}

async function outputSchema({ invocation, paths, validator }: Deps): Promise<Result<JsonObject | undefined>> {
  const file = textFlag(invocation, "output-schema");
  if (file === undefined) return ok(undefined);
  const { readSchemaFile } = await import("../../adapters/settings/schema-file.js");
  const read = await readSchemaFile(resolve(paths.folder, file));
  if (!read.ok) return read;
  const flaw = await flawOf(read.value, validator);
  return flaw ? fail(`${file} ${flaw}`) : read;
}
