import type { ConversationState, EnvironmentContext, SessionSettings } from "../../ports/conversation.js";
import type { UserBlock } from "../../ports/message.js";
import type { ModelGateway } from "../../ports/model.js";
import type { ToolBox, ToolDescriptor } from "../../ports/tool.js";
import { note, requestOf } from "../conversation/history.js";
import { titleOf } from "../conversation/title.js";
import { hasValuableCache } from "../model-call/prompt-cache.js";
import type { Run } from "../run/run.js";
import { uniqueDescriptors } from "../tools/compose.js";
import { contextChanges, type SystemChoice, storedChoice, systemPrompt, userSystemText } from "./system-prompt.js";

/** What the agent is like now, as opposed to what its conversation has stored. */
export interface CurrentState {
  readonly folder: string;
  now(): number;
  gateway(): ModelGateway;
  settings(): SessionSettings;
  environment(): Promise<EnvironmentContext>;
}

/** Owns the prefix of every request: model, system prompt and tools. It changes only by a recorded rebase. */
export class PromptBuilder {
  /** The tool lists that were last found equal, so that they aren't compared again at every step. */
  #matched: { offered: readonly ToolDescriptor[]; stored: readonly ToolDescriptor[] } | undefined;

  constructor(
    private readonly system: SystemChoice,
    private readonly tools: ToolBox,
    private readonly current: CurrentState,
  ) {}

  /** Stores the conversation's first record, unless it has one. */
  async begin(run: Run, title: string): Promise<void> {
    if (run.conversation.begun) return;
    const { folder, now, settings, environment } = this.current;
    const isFork = run.state.system !== "";
    const prefix = isFork ? {} : this.#prefix(await environment());
    // A side question may have begun it meanwhile.
    if (run.conversation.begun) return;
    const name = run.state.title || titleOf(run.masked(title));
    const messages = run.state.messages.map((message) => run.maskedPrompt(message));
    const state = { ...run.state, ...prefix, messages, folder, createdAt: now(), title: name, stance: settings() };
    await run.record({ version: 1, type: "began", state });
  }

  /** Records the user's prompt, with any changes to the environment. */
  async recordPrompt(run: Run, blocks: readonly UserBlock[]): Promise<void> {
    const isNew = run.state.system === "";
    await this.begin(run, requestOf({ role: "user", blocks }));
    const environment = isNew ? run.state.briefing : await this.current.environment();
    const changes = contextChanges(run.state.briefing, environment);
    const message = { role: "user", blocks: changes ? [note(changes), ...blocks] : blocks, runId: run.id } as const;
    await run.record({ type: "user", message, briefing: changes ? environment : undefined });
  }

  /** Brings the conversation up to date, if its model, its tools or the user's system prompt have changed. */
  async syncPrefix(run: Run): Promise<void> {
    const { model } = await this.syncSettings(run);
    const { state } = run;
    const userSystem = userSystemText(this.system);
    const sameSystem = userSystem === undefined || userSystem === state.systemOverride;
    const isSameBesideTools = sameSystem && state.model === model;
    if (isSameBesideTools && (this.#hasSameTools(state) || (await this.#changeToolsInPlace(run)))) return;
    await run.record({ type: "rebased", reason: "setup", changes: this.prefixFor(state) });
  }

  /** Stores the model and permissions, if the user has changed them. */
  async syncSettings(run: Run): Promise<SessionSettings> {
    const settings = this.current.settings();
    const keys = Object.keys(settings) as (keyof SessionSettings)[];
    const hasChanged = keys.some((key) => settings[key] !== run.state.stance?.[key]);
    if (hasChanged && run.conversation.begun) await run.record({ type: "stance", stance: settings });
    return settings;
  }

  /** `prefixFor` outside a turn. A fork that has had no prompt yet doesn't know its surroundings. */
  async briefedPrefixFor(state: ConversationState) {
    return this.prefixFor(state.briefing.date ? state : { ...state, briefing: await this.current.environment() });
  }

  /** The prefix for a conversation that is being rebased. A system prompt that the user gave earlier stays. */
  prefixFor(state: ConversationState) {
    const prefix = this.#prefix(state.briefing);
    if (prefix.systemOverride !== undefined || state.systemOverride === undefined) return prefix;
    return this.#prefix(state.briefing, storedChoice(state.system, state.systemOverride));
  }

  #prefix(environment: EnvironmentContext, system = this.system) {
    const { model, teams } = this.current.settings();
    return {
      model,
      systemOverride: userSystemText(system),
      system: systemPrompt(system, environment, teams),
      tools: uniqueDescriptors(this.tools.descriptors()),
      briefing: environment,
    };
  }

  /**
   * Changes the tools without changing the prefix, if that saves a cache. A tool that has gone stays in the list until
   * the next rebase, and its calls are refused.
   */
  async #changeToolsInPlace(run: Run): Promise<boolean> {
    const gateway = this.current.gateway();
    if (!hasValuableCache(run.state, gateway.card, this.current.now())) return false;
    const { tools: stored } = run.state;
    const added = changedTools(stored, uniqueDescriptors(this.tools.descriptors()));
    if (added.length === 0) return true;
    const addsTools = added.map(({ name }) => name);
    if (!gateway.addsToolsInPlace || stored.some(({ name }) => addsTools.includes(name))) return false;
    const blocks = [note(`These tools are now available, beside the others: ${addsTools.join(", ")}.`)];
    await run.record({ type: "user", message: { role: "user", blocks, addsTools }, tools: [...stored, ...added] });
    return true;
  }

  #hasSameTools({ tools: stored }: ConversationState): boolean {
    const offered = this.tools.descriptors();
    if (this.#matched?.offered === offered && this.#matched.stored === stored) return true;
    const unique = uniqueDescriptors(offered);
    if (unique.length !== stored.length || changedTools(stored, unique).length > 0) return false;
    this.#matched = { offered, stored };
    return true;
  }
}

/** The offered tools that are new, or not as they were stored. */
function changedTools(stored: readonly ToolDescriptor[], offered: readonly ToolDescriptor[]): ToolDescriptor[] {
  const known = new Set(stored.map((tool) => JSON.stringify(tool)));
  return offered.filter((tool) => !known.has(JSON.stringify(tool)));
}
