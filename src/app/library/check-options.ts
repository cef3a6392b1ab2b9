import type { Validator } from "../../adapters/base/validation/own-validators.js";
import { type Violation, violationsOf } from "../../adapters/base/validation/violation.js";
import { wrongEntries } from "../../adapters/settings/entries.js";
import { type ToolDefinition, toolOf } from "../../domain/tools/define-tool.js";
import type { Tool, ToolDescriptor } from "../../ports/tool.js";
import { isAgentOptions, isContainerOptions, isExpandedSettings, isTeamOptions } from "./options.schema.js";
import { convertSchema } from "./schemas.js";

// Types don't reach JavaScript callers, and a misspelt limit must not leave an agent without it.
export const checkContainerOptions = checker("options", isContainerOptions);
export const checkAgentOptions = checker("options", isAgentOptions);
export const checkTeamOptions = checker("team options", isTeamOptions);
export const checkSettings = checker("settings", isExpandedSettings, wrongEntries);

function checker(subject: string, validate: Validator, furtherViolations?: (value: unknown) => Violation[]) {
  return (value: unknown): void => {
    const violations = validate(value) ? (furtherViolations?.(value) ?? []) : violationsOf(validate.errors);
    if (violations.length === 0) return;
    const problems = new Set(violations.map(({ text }) => text));
    throw new TypeError(`invalid ${subject}: ${[...problems].join("; ")}`);
  };
}

/** The caller's tools, ready for an agent. Throws if one would be hidden by another, or a provider would refuse it. */
export function checkedTools(given: readonly (Tool | ToolDefinition)[], builtIn: readonly ToolDescriptor[]): Tool[] {
  const tools = given.map((tool) => toolOf(tool, convertSchema));
  const taken = new Set(builtIn.map(({ name }) => name));
  for (const { name, inputSchema } of tools) {
    if (taken.has(name)) throw new TypeError(`there is already a tool named "${name}"; give yours another name`);
    taken.add(name);
    if (inputSchema?.type !== "object") {
      throw new TypeError(`the inputSchema of "${name}" must be of the type "object"; wrap it in an object's property`);
    }
  }
  return tools;
}

/** Without the keys that hold `undefined`, which would otherwise be spread over a default. */
export function defined<T extends object>(values: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(values ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}
