import type { SessionConfigOption, SessionModeState, SessionUpdate } from "@agentclientprotocol/sdk";
import { modelName } from "../../domain/conversation/usage.js";
import { fail, ok } from "../../domain/result.js";
import type { ModelCard } from "../../ports/model.js";
import { PERMISSION_MODES, type PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { Editor } from "./editor.js";
import type { Thread } from "./host.js";
import { MODEL_OPTION, modelOption, usableModels } from "./models.js";

export const MODE_OPTION = "mode";
const PLAN = "plan";

const MODES: Record<PermissionMode | typeof PLAN, { name: string; description: string }> = {
  "read-only": { name: "Read only", description: "Changes nothing" },
  plan: { name: "Plan", description: "Changes nothing until you approve a plan" },
  ask: { name: "Ask", description: "Asks before each change and command" },
  workspace: { name: "Workspace", description: "Changes the project and runs commands in a sandbox, unasked" },
  full: { name: "Full access", description: "Does anything unasked, with no sandbox" },
};

/** A session's mode and model: what the editor can choose, and what it has been told. */
export class SessionConfig {
  #usable: readonly ModelCard[];
  #isModelLocked = false;
  /** Chosen while the model was locked. */
  #nextModel: ModelCard | undefined;
  #shownMode: string;
  #shownOptions: string;

  constructor(
    private readonly thread: Thread,
    private readonly editor: Editor,
    usable: readonly ModelCard[],
  ) {
    this.#usable = usable;
    this.#shownMode = this.#mode;
    this.#shownOptions = JSON.stringify(this.options());
  }

  /** The mode is in both, because an editor that knows config options ignores `modes`. */
  state(): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
    const availableModes = Object.entries(MODES).map(([id, words]) => ({ id, ...words }));
    return { modes: { currentModeId: this.#mode, availableModes }, configOptions: this.options() };
  }

  options(): SessionConfigOption[] {
    const options = Object.entries(MODES).map(([value, words]) => ({ value, ...words }));
    return [
      { id: MODE_OPTION, name: "Mode", category: "mode", type: "select", currentValue: this.#mode, options },
      modelOption(this.#model, this.#usable),
    ];
  }

  async set(option: string, value: string | boolean): Promise<Result<void>> {
    if (option !== MODE_OPTION && option !== MODEL_OPTION) return fail(`there is no config option "${option}".`);
    if (typeof value !== "string") return fail(`the option "${option}" takes one of its listed values.`);
    const outcome = option === MODE_OPTION ? this.#setMode(value) : await this.#setModel(value);
    await this.report();
    return outcome;
  }

  /** A prompt keeps its model, since a retry resends a request that was built for that one. */
  lockModel(): void {
    this.#isModelLocked = true;
  }

  unlockModel(): void {
    this.#isModelLocked = false;
    this.#applyModel();
  }

  /** Reads the credentials again, which another process may have changed, and reports. */
  async refresh(): Promise<void> {
    await this.#findUsable();
    await this.report();
  }

  /** Tells the editor what has changed since it was last told. */
  report(): Promise<void> {
    const currentModeId = this.#mode;
    const configOptions = this.options();
    const serialised = JSON.stringify(configOptions);
    const updates: SessionUpdate[] = [];
    if (currentModeId !== this.#shownMode) updates.push({ sessionUpdate: "current_mode_update", currentModeId });
    if (serialised !== this.#shownOptions) updates.push({ sessionUpdate: "config_option_update", configOptions });
    this.#shownMode = currentModeId;
    this.#shownOptions = serialised;
    return this.editor.show(updates);
  }

  get #mode(): string {
    const { planning, mode } = this.thread.agent.gate;
    return planning ? PLAN : mode;
  }

  get #model(): ModelCard {
    return this.#nextModel ?? this.thread.agent.model.card;
  }

  async #findUsable(): Promise<void> {
    this.#usable = await usableModels(this.thread.models, this.#model);
  }

  /** The mode holds from the next call on, even within a turn. */
  #setMode(id: string): Result<void> {
    const { gate } = this.thread.agent;
    const mode = PERMISSION_MODES.find((candidate) => candidate === id);
    if (!mode && id !== PLAN) return fail(`there is no mode "${id}".`);
    gate.update({ mode, planning: id === PLAN });
    return ok();
  }

  async #setModel(name: string): Promise<Result<void>> {
    await this.#findUsable();
    const card = [this.#model, ...this.#usable].find((candidate) => modelName(candidate) === name);
    if (!card) return fail(`"${name}" is not among the usable models. \`indusagi models\` lists them.`);
    this.#nextModel = card;
    if (!this.#isModelLocked) this.#applyModel();
    return ok();
  }

  #applyModel(): void {
    if (this.#nextModel) this.thread.agent.model = this.thread.models.open(this.#nextModel);
    this.#nextModel = undefined;
  }
}
