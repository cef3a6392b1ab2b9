import * as is from "../../adapters/base/validation/builders.js";
import { validator } from "../../adapters/base/validation/own-validators.js";
import { SETTINGS_SCHEMA } from "../../adapters/settings/settings.schema.js";
import { EFFORTS } from "../../ports/model.js";
import { PERMISSION_MODES } from "../../ports/permission.js";
import { TOOL_COLLECTIONS } from "../../ports/settings.js";

const having = (...required: string[]) => ({ type: "object", required });
const ABSOLUTE_PATHS = { items: { pattern: "^/" } };

/** Providers refuse every request that offers a tool with any other name. */
const TOOL = {
  ...having("name", "description", "effect", "inputSchema", "run"),
  properties: { name: is.matching(/^[A-Za-z0-9_-]{1,64}$/), effect: is.oneOf(["read", "change"]) },
};

const TEXT_PARTS = is.listOf(is.object({ type: is.oneOf(["text"]), text: is.text }));
const HISTORY_MESSAGE = is.object({
  role: is.oneOf(["user", "assistant"]),
  content: { ...TEXT_PARTS, type: ["string", "array"] },
});

const RUN_HOOK = {
  anyOf: ["beforePrompt", "beforeStep", "beforeTool", "afterTool", "beforeSettle"].map((name) => having(name)),
};

const CONTAINER_OPTIONS = {
  folder: is.text,
  env: is.anyObject,
  isolated: { type: "boolean" },
  settings: is.anyObject,
  ports: is.anyObject,
  queue: is.text,
  onNotice: {},
};

/** The options that apply to teammates as well as to their lead. */
const TEAM_OPTIONS = {
  ...CONTAINER_OPTIONS,
  container: is.anyObject,
  model: { type: ["string", "object"], required: ["card", "invoke"] },
  mode: is.oneOf(PERMISSION_MODES),
  approver: having("ask"),
  maxCost: is.amount,
  budget: having("reserve"),
  maxIterations: is.integer(1),
  maxTokens: is.integer(1),
  effort: is.oneOf(EFFORTS),
  tools: is.listOf(TOOL),
  agents: is.listOf(having("name", "description", "prompt")),
};

const AGENT_OPTIONS = {
  ...TEAM_OPTIONS,
  system: is.text,
  collection: is.oneOf(["none", ...TOOL_COLLECTIONS]),
  teammateTools: is.listOf(TOOL),
  history: is.listOf(HISTORY_MESSAGE),
  toolBoxes: is.listOf(having("descriptors", "find")),
  skills: is.listOf(having("name", "path")),
  runHooks: is.listOf(RUN_HOOK),
  wordRemedy: {},
  conversation: is.anyObject,
};

/** A settings file's shorthands are expanded as it is read. Here they would be ignored, so they are refused. */
const WITHOUT_SHORTHANDS = {
  properties: {
    permissions: is.anyObject,
    mcpServers: is.listOf({ properties: { disabled: false } }),
    sandbox: { properties: { read: ABSOLUTE_PATHS, write: ABSOLUTE_PATHS, hide: ABSOLUTE_PATHS } },
  },
};

/** An instance of a class has its methods by inheritance. */
const INHERITED = { ownProperties: false };

export const isContainerOptions = validator(is.closedObject(CONTAINER_OPTIONS), INHERITED);
export const isAgentOptions = validator(is.closedObject(AGENT_OPTIONS), INHERITED);
export const isTeamOptions = validator(is.closedObject({ ...TEAM_OPTIONS, branch: is.matching(/./) }), INHERITED);
export const isExpandedSettings = validator({ ...SETTINGS_SCHEMA, allOf: [WITHOUT_SHORTHANDS] }, INHERITED);
