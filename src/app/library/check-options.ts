import { Ajv } from "ajv";
import { AJV_OPTIONS } from "../../adapters/base/validation/ajv-options.js";
import { violationsOf } from "../../adapters/base/validation/violation.js";
import { SETTINGS_SCHEMA } from "../../adapters/settings/settings.schema.js";
import { once } from "../../domain/once.js";
import { EFFORTS } from "../../ports/model.js";
import { PERMISSION_MODES } from "../../ports/permission.js";
import { TOOL_COLLECTIONS } from "../../ports/settings.js";
import type { ToolDescriptor } from "../../ports/tool.js";

const OBJECT = { type: "object" };
const having = (...required: string[]) => ({ type: "object", required });
const listOf = (items: object) => ({ type: "array", items });
const COUNT = { type: "integer", minimum: 1 };
const ABSOLUTE_PATHS = { items: { pattern: "^/" } };

/** Providers refuse every request that offers a tool with any other name or root. */
const TOOL = {
  ...having("name", "description", "effect", "inputSchema", "run"),
  properties: {
    name: { type: "string", pattern: "^[A-Za-z0-9_-]{1,64}$" },
    effect: { enum: ["read", "change"] },
    inputSchema: { ...having("type"), properties: { type: { const: "object" } } },
  },
};

const RUN_HOOK = { anyOf: ["beforeStep", "beforeTool", "afterTool", "beforeSettle"].map((name) => having(name)) };

const CONTAINER_OPTIONS = {
  folder: { type: "string" },
  env: OBJECT,
  settings: OBJECT,
  ports: OBJECT,
  queue: { type: "string" },
  onNotice: true,
};

/** What holds for teammates as well as for their lead. */
const TEAM_OPTIONS = {
  ...CONTAINER_OPTIONS,
  container: OBJECT,
  model: { type: ["string", "object"], required: ["card", "invoke"] },
  mode: { enum: PERMISSION_MODES },
  approver: having("ask"),
  maxCost: { type: "number", minimum: 0 },
  maxIterations: COUNT,
  maxTokens: COUNT,
  effort: { enum: EFFORTS },
};

const AGENT_OPTIONS = {
  ...TEAM_OPTIONS,
  system: { type: "string" },
  collection: { enum: ["none", ...TOOL_COLLECTIONS] },
  tools: listOf(TOOL),
  toolBoxes: listOf(having("descriptors", "find")),
  skills: listOf(having("name", "path")),
  runHooks: listOf(RUN_HOOK),
  conversation: OBJECT,
};

/** A settings file's shorthands are expanded as it is read. Here they would be ignored, so they are refused. */
const WITHOUT_SHORTHANDS = {
  properties: {
    permissions: OBJECT,
    mcpServers: { type: "array", items: { properties: { disabled: false } } },
    sandbox: { properties: { read: ABSOLUTE_PATHS, write: ABSOLUTE_PATHS } },
  },
};

// Types don't reach JavaScript callers, and a misspelt limit must not leave an agent without it.
export const checkContainerOptions = checker("options", { properties: CONTAINER_OPTIONS, additionalProperties: false });
export const checkAgentOptions = checker("options", { properties: AGENT_OPTIONS, additionalProperties: false });
export const checkTeamOptions = checker("team options", { properties: TEAM_OPTIONS, additionalProperties: false });
export const checkSettings = checker("settings", { ...SETTINGS_SCHEMA, allOf: [WITHOUT_SHORTHANDS] });

function checker(subject: string, schema: object): (value: unknown) => void {
  // An instance of a class has its methods by inheritance.
  const compiled = once(() => new Ajv({ ...AJV_OPTIONS, ownProperties: false }).compile({ ...schema, type: "object" }));
  return (value) => {
    const validate = compiled();
    if (validate(value)) return;
    const problems = new Set(violationsOf(validate.errors ?? []).map(({ text }) => text));
    throw new TypeError(`invalid ${subject}: ${[...problems].join("; ")}`);
  };
}

/** Finds what would leave one of the caller's tools unused, or its input unchecked. */
export function checkTools(own: readonly ToolDescriptor[], builtIn: readonly ToolDescriptor[]): void {
  const taken = new Set(builtIn.map(({ name }) => name));
  for (const { name, inputSchema } of own) {
    if (taken.has(name)) throw new TypeError(`there is already a tool named "${name}"; give yours another name`);
    taken.add(name);
    if ("safeParse" in inputSchema) {
      throw new TypeError(`the inputSchema of "${name}" must be a JSON Schema; convert it with z.toJSONSchema`);
    }
  }
}

/** Without the keys that hold `undefined`, which would otherwise be spread over a default. */
export function defined<T extends object>(values: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(values ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}
