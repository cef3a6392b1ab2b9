import type { Container } from "inversify";
import type { Agent } from "../../domain/agent/agent.js";
import type { AgentApi } from "../../domain/agent/api.js";
import { assembleAgent } from "../../domain/agent/assemble.js";
import type { AgentOptions, AgentPorts } from "../../domain/agent/options.js";
import type { Conversation } from "../../domain/conversation/conversation.js";
import { type HistoryMessage, messagesOf } from "../../domain/conversation/given-history.js";
import { CostCap } from "../../domain/model-call/budget.js";
import { modelOpener } from "../../domain/model-call/model-opener.js";
import { COLLECTIONS } from "../../domain/tools/builtin/collections.js";
import { toolBoxOf } from "../../domain/tools/compose.js";
import type { Budget } from "../../ports/budget.js";
import type { Limits, ModelGateway } from "../../ports/model.js";
import type { Tool } from "../../ports/tool.js";
import { resolveNeeds } from "../container/create-container.js";
import { TOKENS as T } from "../container/tokens.js";
import { checkAgentOptions, checkedTools, defined } from "./check-options.js";
import {
  type ContainerOptions,
  closeContainer,
  createEmbeddedContainer,
  knownPorts,
  openModel,
  spillFolderIn,
} from "./embedded-container.js";
import { conversationIn } from "./open-conversation.js";
import { sharedBudgetRemedy } from "./remedies.js";
import { convertSchema } from "./schemas.js";

export interface CreateAgentOptions
  extends ContainerOptions,
    Limits,
    Pick<
      AgentOptions,
      | "collection"
      | "mode"
      | "toolBoxes"
      | "approver"
      | "conversation"
      | "skills"
      | "agents"
      | "runHooks"
      | "wordRemedy"
    > {
  /** A catalog id, an alias, `provider/id`, or a gateway such as a scripted model. By default the current Sonnet. */
  readonly model?: string | ModelGateway;
  /** Your own tools, which subagents get too. Built-in ones come only with `collection`. */
  readonly tools?: readonly Tool[];
  /** The tools of your own that teammates get. */
  readonly teammateTools?: readonly Tool[];
  /** Earlier messages, for a conversation that is new. */
  readonly history?: readonly HistoryMessage[];
  /** Replaces the built-in instructions. */
  readonly system?: string;
  /** US dollars, for all the runs and teams of this agent. */
  readonly maxCost?: number;
  /** A cap that many agents share, such as a tenant's `CostCap`, in place of `maxCost`. */
  readonly budget?: Budget;
  /** Shared ports, in place of the container options but `ports`. Closing the agent leaves the container open. */
  readonly container?: Container;
}

const NEEDS = {
  settings: T.Settings,
  workspace: T.WorkspaceConfig,
  agentPorts: T.AgentPorts,
  models: T.Models,
  toolBox: T.ToolBox,
  mcp: T.McpServers,
};

/** Two agents on one conversation would interleave their steps in its history. */
const conversationsInUse = new WeakSet<Conversation>();

/**
 * An agent that has only the tools and the folder that it is given. Call `close` when you are done with it.
 * Throws if the options are wrong; whatever goes wrong later is reported in a run's outcome.
 */
export function createAgent(options: CreateAgentOptions = {}): AgentApi {
  checkAgentOptions(options);
  return buildAgent(options);
}

/** `branch` gets a commit for each task of the agent's teams. */
export function buildAgent(options: CreateAgentOptions, branch?: string): Agent {
  const { folder, env, isolated, settings: given, queue, onNotice, ports, container: shared, ...own } = options;
  const {
    model,
    tools = [],
    teammateTools = [],
    history,
    toolBoxes = [],
    runHooks = [],
    system,
    maxCost,
    budget,
    ...rest
  } = own;
  const place = { folder, env, isolated, settings: given, queue, onNotice };
  const [misplaced] = shared ? Object.keys(defined(place)) : [];
  if (misplaced) throw new TypeError(`\`${misplaced}\` can't go beside \`container\`; give it to the container`);
  if (budget && maxCost !== undefined) throw new TypeError("`maxCost` can't go beside `budget`; keep one of them");

  if (queue !== undefined && teammateTools.length > 0) {
    throw new TypeError("your tools can't be sent to a `queue`'s workers; leave out the queue, or teammates' tools");
  }

  const { conversation } = rest;
  if (conversation instanceof Promise) throw new TypeError("`conversation` is a promise; await `openConversation`");
  if (conversation && conversationsInUse.has(conversation)) {
    throw new TypeError("`conversation` belongs to another agent; use that agent, or close it and open this again");
  }

  const container = shared ?? createEmbeddedContainer({ ...place, ports });
  const { settings, workspace, agentPorts, models, toolBox, mcp } = resolveNeeds(container, NEEDS);
  const collection = rest.collection ?? settings.tools?.collection ?? "none";
  if (collection !== "none" && workspace.folder === undefined) {
    throw new TypeError("the built-in tools need a folder to work in; pass one as `folder`");
  }
  const ownTools = checkedTools(tools, collection === "none" ? [] : COLLECTIONS[collection]);
  const replaced = knownPorts(ports);
  if (shared && collection === "all" && !replaced.teamLeader && Object.keys(replaced).length > 0) {
    throw new TypeError("teammates use the container's ports and not `ports`; give those to the container");
  }

  if (branch !== undefined && replaced.teamLeader) {
    throw new TypeError("`branch` can't go beside `ports.teamLeader`; give it to that port");
  }
  const teamLeader = branch === undefined ? agentPorts.teamLeader : container.get(T.MakeTeamRunner)(branch);

  const allPorts: AgentPorts = { ...agentPorts, teamLeader, ...replaced };
  const store = container.isBound(T.Conversations) ? container.get(T.Conversations) : undefined;
  const spill = spillFolderIn(container);
  const agent = assembleAgent(allPorts, {
    ...workspace,
    spillDir: spill.path,
    ...defined(rest),
    ...(budget && !rest.wordRemedy && { wordRemedy: sharedBudgetRemedy }),
    conversation: conversation ?? (store && conversationIn(store, allPorts.random.id())),
    collection,
    delegates: rest.agents?.length ? true : undefined,
    convertSchema,
    teammateTools: checkedTools(teammateTools, COLLECTIONS.coding),
    model: typeof model === "string" ? openModel(models, model) : (model ?? container.get(T.ModelGateway)),
    openModel: modelOpener(models),
    toolBoxes: [toolBoxOf(ownTools), ...toolBoxes, toolBox],
    runHooks: [mcp, ...runHooks],
    system: { ...workspace.system, ...defined({ override: system }) },
    budget: budget ?? new CostCap(maxCost ?? settings.maxCost),
    async onClose() {
      conversationsInUse.delete(agent.conversation);
      await (shared ? spill.remove() : closeContainer(container));
    },
  });
  // A server makes an agent for each request, and the user allowed edits for the whole conversation.
  agent.gate.update({ allowsEdits: agent.conversation.state.stance?.allowsEdits });
  if (history) agent.conversation.seed(messagesOf(history));
  conversationsInUse.add(agent.conversation);
  return agent;
}
