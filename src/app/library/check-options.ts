import { Ajv } from "ajv";
import { COLLECTIONS, MODES, SETTINGS_SCHEMA } from "../../adapters/settings/schema.js";
import { AJV_OPTIONS } from "../../adapters/validation/ajv-options.js";
import { violationsOf } from "../../adapters/validation/violation.js";
import { once } from "../../domain/once.js";

const OBJECT = { type: "object" };
const LIST = { type: "array", items: OBJECT };
const COUNT = { type: "integer", minimum: 1 };
const ABSOLUTE_PATHS = { items: { pattern: "^/" } };

const CONTAINER_OPTIONS = {
  folder: { type: "string" },
  env: OBJECT,
  settings: OBJECT,
  ports: OBJECT,
  queue: { type: "string" },
  onNotice: true,
};

const AGENT_OPTIONS = {
  ...CONTAINER_OPTIONS,
  container: OBJECT,
  model: { type: ["string", "object"] },
  system: { type: "string" },
  collection: { enum: ["none", ...COLLECTIONS] },
  mode: { enum: MODES },
  tools: LIST,
  toolBoxes: LIST,
  skills: LIST,
  runHooks: LIST,
  approver: OBJECT,
  conversation: OBJECT,
  maxCost: { type: "number", minimum: 0 },
  maxIterations: COUNT,
  maxTokens: COUNT,
  effort: { enum: ["none", "low", "medium", "high", "xhigh", "max"] },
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
export const checkSettings = checker("settings", { ...SETTINGS_SCHEMA, allOf: [WITHOUT_SHORTHANDS] });

function checker(subject: string, schema: object): (value: unknown) => void {
  const compiled = once(() => new Ajv(AJV_OPTIONS).compile({ ...schema, type: "object" }));
  return (value) => {
    const validate = compiled();
    if (validate(value)) return;
    const problems = new Set(violationsOf(validate.errors ?? []).map(({ text }) => text));
    throw new TypeError(`invalid ${subject}: ${[...problems].join("; ")}`);
  };
}

/** Without the keys that hold `undefined`, which would otherwise be spread over a default. */
export function defined<T extends object>(values: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(values ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}
