import type { NamedAgent } from "../../ports/agents.js";
import type { Budget } from "../../ports/budget.js";
import type { Clock, Randomness } from "../../ports/clock.js";
import type { CommandParser, DependencyHosts } from "../../ports/command-parser.js";
import type { LanguageServers } from "../../ports/diagnostics.js";
import type { Differ, FileSystem, PdfReader, Searcher } from "../../ports/files.js";
import type { Message } from "../../ports/message.js";
import type { Limits, ModelGateway } from "../../ports/model.js";
import type { AllowList, Approver, PermissionMode, PermissionRules } from "../../ports/permission.js";
import type { WordRemedy } from "../../ports/remedy.js";
import type { Result } from "../../ports/result.js";
import type { Settings, ToolCollection } from "../../ports/settings.js";
import type { SandboxPolicy, Shell } from "../../ports/shell.js";
import type { Skill } from "../../ports/skills.js";
import type { SchemaValidator, Tool, ToolBox } from "../../ports/tool.js";
import type { Tracer } from "../../ports/tracer.js";
import type { Checkpoints } from "../../ports/undo.js";
import type { Web } from "../../ports/web.js";
import type { Conversation } from "../conversation/conversation.js";
import type { Gate } from "../permissions/gate.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import type { SystemChoice } from "../prompt/system-prompt.js";
import type { RunHook } from "../run/run-hook.js";
import type { SchemaConverter } from "../standard-schema.js";
import type { Commands } from "../tools/commands.js";
import type { TeamRunner } from "./team-runner.js";

/** An agent's ports to the outside. Many agents can share one set. */
export interface AgentPorts {
  readonly clock: Clock;
  readonly random: Randomness;
  readonly validator: SchemaValidator;
  readonly mask?: SecretMask;
  readonly files?: FileSystem;
  readonly searcher?: Searcher;
  readonly differ?: Differ;
  readonly pdfReader?: PdfReader;
  readonly shell?: Shell;
  /** Without it, no command counts as only reading, and a rule is matched against the whole command. */
  readonly parser?: CommandParser;
  readonly dependencyHosts?: DependencyHosts;
  readonly web?: Web;
  readonly allowList?: AllowList;
  /** With these, an edit's result lists the errors that it caused. */
  readonly languageServers?: LanguageServers;
  readonly checkpoints?: Checkpoints;
  readonly teamLeader?: TeamRunner;
  readonly tracer?: Tracer;
}

/** Where an agent works and by which rules. A teammate gets the same, moved into its copy. */
export interface WorkspaceConfig extends Pick<Settings, "hooks" | "retry" | "compaction"> {
  /** The working folder, as a real path. Without it, the model is told of none. */
  readonly folder?: string;
  /** The folder that bounds writes, as a real path. By default the working folder. */
  readonly project?: string;
  /** For a teammate, the project of which `project` is a copy. */
  readonly copyOf?: string;
  readonly platform?: string;
  readonly home?: string;
  /** A folder whose rules file applies to every project. */
  readonly profile?: string;
  /** Rules beyond the project, which is always writable. */
  readonly boundary?: Partial<SandboxPolicy>;
  readonly rules?: PermissionRules;
  /** Hosts that commands reach unasked, each a name or a `*.` pattern. */
  readonly hosts?: readonly string[];
  /** Keeps the file tools from reading outside the project and the boundary's lists. */
  readonly restrictReads?: boolean;
  /** A folder for this agent's long command output, which it may read. By default the shell chooses one. */
  readonly spillDir?: string;
  readonly skills?: readonly Skill[];
  readonly agents?: readonly NamedAgent[];
  /** Hears of rule files that were found and passed over, each time that they are. */
  readonly onUnused?: (sentences: readonly string[]) => Promise<void>;
  readonly system?: SystemChoice;
  /** By default `workspace`. */
  readonly mode?: PermissionMode;
  /** Words the remedies that end error messages. By default there are none. */
  readonly wordRemedy?: WordRemedy;
}

/** The agent that gave a subagent its task. */
export interface Delegator {
  /** The user's hooks run with the rights of these two, since a read-only subagent's would make them fail. */
  readonly gate: Gate;
  readonly commands: Commands;
  readonly messages: readonly Message[];
}

export interface AgentOptions extends WorkspaceConfig, Limits {
  readonly model: ModelGateway;
  /** By default none. */
  readonly collection?: ToolCollection | "none";
  /** Offered after the built-in tools, which win a name tie. */
  readonly toolBoxes?: readonly ToolBox[];
  /** Offered to teammates that run in this process. */
  readonly teammateTools?: readonly Tool[];
  readonly convertSchema?: SchemaConverter;
  /** Gives the rule files' text for the system prompt, if they aren't to be read through `files`. */
  readonly readStandingRules?: () => Promise<string>;
  /** Leaves the folder and the permissions out of the system prompt, which agents that differ in them can then share. */
  readonly omitsPlace?: boolean;
  /** If given, only these tools are offered. The entries are those of a named agent's `tools`. */
  readonly onlyTools?: readonly string[];
  readonly withoutTools?: readonly string[];
  /** Set for a subagent. */
  readonly delegator?: Delegator;
  /** Whether it is offered `delegate`. By default it is, if it has the coding tools. */
  readonly delegates?: boolean;
  /** Opens a named agent's own model. Without it, every subagent uses this agent's. */
  readonly openModel?: (name: string) => Result<ModelGateway>;
  /** Gives the branch and the state of the tree, if the folder is in a repository. */
  readonly describeRepository?: () => Promise<string | undefined>;
  readonly runHooks?: readonly RunHook[];
  readonly budget?: Budget;
  /** Decides approvals in place of `approval_requested` events. */
  readonly approver?: Approver;
  /** Names the agents that begin alike, so that a provider sends their requests to one cache. */
  readonly cacheGroup?: string;
  /** Who asks, in approvals and hooks. By default `lead`. */
  readonly name?: string;
  /** By default a new one, in memory. */
  readonly conversation?: Conversation;
  /** Releases what was set up for this agent alone. */
  readonly onClose?: () => Promise<void>;
}
