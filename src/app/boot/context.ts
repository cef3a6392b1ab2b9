import type { Container } from "inversify";
import type { Locator } from "../../adapters/base/locator.js";
import type { McpToolBox } from "../../adapters/mcp/mcp-tool-box.js";
import type { ConsultedFile } from "../../adapters/settings/configuration.js";
import type { Agent } from "../../domain/agent/agent.js";
import type { AgentOptions } from "../../domain/agent/options.js";
import type { CostCap } from "../../domain/model-call/budget.js";
import type { Settings } from "../../ports/settings.js";
import type { ParsedInvocation } from "../invocation/parse.js";
import type { Closable } from "./closables.js";
import type { BootIo } from "./io.js";
import type { Notices } from "./notices.js";

/** Overrides for one agent, such as a scripted `model`. */
export type AgentDeps = Partial<AgentOptions>;

/** Why a command can't go on, and the code to exit with. */
export interface Stop {
  readonly exitCode: 1 | 2;
  readonly message: string;
}

/** What the boot stages have worked out so far. Each stage returns a new one. */
export interface BootContext {
  readonly invocation: ParsedInvocation;
  readonly io: BootIo;
  readonly signal: AbortSignal;
  readonly notices: Notices;
  /** Run these in reverse order when the command ends, however it ends. */
  readonly closables: Closable[];
  /** The mode's ports. */
  readonly container: Container;
  readonly locator: Locator;
  /** The working folder and the project, as real paths. */
  readonly cwd: string;
  readonly project: string;
  readonly settings: Settings;
  readonly settingsFiles: readonly ConsultedFile[];
  /** `provider/id`. */
  readonly modelId: string;
  /** `default`: nothing named a model. `keyless`: nor has any provider a credential. */
  readonly modelChoice: "named" | "default" | "keyless";
  readonly fleet?: McpToolBox;
  /** One cap for all of this process's agents. */
  readonly budget: CostCap;
  readonly makeAgent: (deps?: AgentDeps) => Agent;
  readonly makeDefaultAgent: () => Agent;
  /** Set by the stage that failed. The later ones are skipped. */
  readonly stop?: Stop;
}

export interface Stage<Context> {
  readonly name: string;
  apply(context: Context): Promise<Context> | Context;
}

export function badUsage(message: string): Stop {
  return { exitCode: 2, message };
}

export function fault(cause: string): Stop {
  return { exitCode: 1, message: `run failed: ${cause}` };
}
