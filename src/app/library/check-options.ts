import type { Validator } from "../../adapters/base/validation/own-validators.js";
import { type Violation, violationsOf } from "../../adapters/base/validation/violation.js";
import { wrongEntries } from "../../adapters/settings/entries.js";
import type { ToolDescriptor } from "../../ports/tool.js";
import { isAgentOptions, isContainerOptions, isExpandedSettings, isTeamOptions } from "./options.schema.js";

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

/** Throws if one of the caller's tools would be hidden by another, or its input would go unchecked. */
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
