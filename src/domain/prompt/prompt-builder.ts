import type { Clock } from "../../ports/clock.js";
import type { ConversationState, EnvironmentContext, SessionSettings } from "../../ports/conversation.js";
import type { FileSystem } from "../../ports/files.js";
import type { UserBlock } from "../../ports/message.js";
import type { Skill } from "../../ports/skills.js";
import type { ToolBox, ToolDescriptor } from "../../ports/tool.js";
import { note, requestOf } from "../conversation/history.js";
import { modelName } from "../conversation/usage.js";
import type { ModelClient } from "../model-call/model-client.js";
import { foldersDown } from "../paths.js";
import type { Gate } from "../permissions/gate.js";
import type { Run } from "../run/run.js";
import { oneLine } from "../text/clip.js";
import { uniqueDescriptors } from "../tools/compose.js";
import { readRules, skillList } from "./rules.js";
import { contextChanges, type SystemChoice, storedChoice, systemPrompt, userSystemText } from "./system-prompt.js";

/** The working folder of an agent that was given none. Nothing is there, and the model isn't told of it. */
export const NO_FOLDER = "/nonexistent";

const MAX_TITLE_CHARS = 80;

export interface SetupParts {
  readonly clock: Clock;
  readonly files: FileSystem;
  readonly model: ModelClient;
  readonly tools: ToolBox;
  readonly gate: Gate;
  readonly folder: string;
  readonly project: string;
  readonly platform: string;
  /** A folder whose rules file applies to every project. */
  readonly profile?: string;
  readonly skills: readonly Skill[];
  readonly system: SystemChoice;
}

/** Owns the start of every request: model, system prompt and tools. They change only by a recorded rebase. */
export class PromptBuilder {
  /** The tool list last found equal to the conversation's, which spares comparing them at every step. */
  #matched: { offered: readonly ToolDescriptor[]; stored: readonly ToolDescriptor[] } | undefined;

  constructor(private readonly parts: SetupParts) {}

  /** Stores the conversation's first record, unless it has one. */
  async begin(run: Run, title: string): Promise<void> {
    if (run.conversation.begun) return;
    const { folder, clock } = this.parts;
    const isFork = run.state.system !== "";
    const prefix = isFork ? {} : this.#prefix(await this.#brief());
    const name = run.state.title || oneLine(title, MAX_TITLE_CHARS);
    const state = { ...run.state, ...prefix, folder, createdAt: clock.now(), title: name, stance: this.#stance() };
    await run.record({ version: 1, type: "began", state });
  }

  /** Records the user's prompt, with any news about the surroundings. */
  async openTurn(run: Run, blocks: readonly UserBlock[]): Promise<void> {
    const isNew = run.state.system === "";
    await this.begin(run, requestOf({ role: "user", blocks }));
    const briefing = isNew ? run.state.briefing : await this.#brief();
    const news = contextChanges(run.state.briefing, briefing);
    const message = { role: "user", blocks: news ? [note(news), ...blocks] : blocks, runId: run.id } as const;
    await run.record({ type: "user", message, briefing: news ? briefing : undefined });
  }

  /** Rebases the conversation if its model, its tools or the user's system prompt have changed. */
  async syncPrefix(run: Run): Promise<void> {
    await this.keepStance(run);
    const { state } = run;
    const userSystem = userSystemText(this.parts.system);
    const sameSystem = userSystem === undefined || userSystem === state.systemOverride;
    if (sameSystem && state.model === modelName(this.parts.model.gateway.card) && this.#hasSameTools(state)) return;
    await run.record({ type: "rebased", reason: "setup", changes: this.prefixFor(state) });
  }

  /** Stores the model and rights, if the user has changed them. */
  async keepStance(run: Run): Promise<void> {
    const stance = this.#stance();
    const hasChanged = (Object.keys(stance) as (keyof SessionSettings)[]).some(
      (key) => stance[key] !== run.state.stance?.[key],
    );
    if (hasChanged && run.conversation.begun) await run.record({ type: "stance", stance });
  }

  #stance(): SessionSettings {
    const { model, gate, tools } = this.parts;
    const teams = tools.descriptors().some(({ name }) => name === "spawn_agent_team");
    return { model: modelName(model.gateway.card), mode: gate.mode, planning: gate.planning, teams };
  }

  /** The prefix for a conversation that is being rebased. A system prompt that the user gave earlier stays. */
  prefixFor(state: ConversationState) {
    const prefix = this.#prefix(state.briefing);
    if (prefix.systemOverride !== undefined || state.systemOverride === undefined) return prefix;
    return this.#prefix(state.briefing, storedChoice(state.system, state.systemOverride));
  }

  #prefix(briefing: EnvironmentContext, system = this.parts.system) {
    const tools = uniqueDescriptors(this.parts.tools.descriptors());
    return {
      model: modelName(this.parts.model.gateway.card),
      systemOverride: userSystemText(system),
      system: systemPrompt(system, briefing, this.#stance().teams),
      tools,
      briefing,
    };
  }

  #hasSameTools({ tools: stored }: ConversationState): boolean {
    const offered = this.parts.tools.descriptors();
    if (this.#matched?.offered === offered && this.#matched.stored === stored) return true;
    if (JSON.stringify(uniqueDescriptors(offered)) !== JSON.stringify(stored)) return false;
    this.#matched = { offered, stored };
    return true;
  }

  async #brief(): Promise<EnvironmentContext> {
    const { files, folder, project, profile, platform, clock, gate, skills } = this.parts;
    const rules = await Promise.all([
      profile === undefined ? undefined : readRules(files, profile),
      ...(folder === NO_FOLDER ? [] : foldersDown(project, folder)).map((level) => readRules(files, level, project)),
    ]);
    const text = [...rules, skillList(skills)].filter(Boolean).join("\n\n");
    return {
      folder: folder === NO_FOLDER ? "" : folder,
      platform,
      date: clock.today(),
      rights: gate.describeRights(),
      rules: text,
    };
  }
}
