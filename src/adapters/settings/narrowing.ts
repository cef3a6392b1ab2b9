import { PERMISSION_MODES } from "../../ports/permission.js";
import { type Settings, TOOL_COLLECTIONS } from "../../ports/settings.js";
import type { ConfigurationOptions } from "./configuration.js";

/** One thing that a file sets, such as `hooks` or `sandbox.write`. */
export interface Setting {
  readonly name: string;
  readonly value: unknown;
}

type Rule = (project: Settings, profile: Settings, options: ConfigurationOptions) => boolean;

/** All that an untrusted project may set. A name without a rule needs trust. */
const HARMLESS: Readonly<Record<string, Rule>> = {
  systemPrompt: () => true,
  compaction: () => true,
  defaultModel: ({ defaultModel = "" }, profile, { providerOf, baseProvider }) =>
    providerOf(defaultModel, profile) === baseProvider(profile),
  maxCost: ({ maxCost = Infinity }, profile) => maxCost <= (profile.maxCost ?? Infinity),
  "permissions.mode": (project, profile, { defaultMode }) =>
    isAtMost(PERMISSION_MODES, project.permissions?.mode, profile.permissions?.mode ?? defaultMode),
  "tools.collection": (project, profile, { defaultCollection = "coding" }) =>
    isAtMost(TOOL_COLLECTIONS, project.tools?.collection, profile.tools?.collection ?? defaultCollection),
  "sandbox.network": (project, profile) => project.sandbox?.network === false || profile.sandbox?.network !== false,
};

/** The sections whose fields are judged and merged one by one, so that setting one never lifts another. */
export const BY_FIELD: readonly string[] = ["permissions", "sandbox", "tools"];

/** Splits a project's settings into what applies without trust, and what doesn't. */
export function narrow(project: Settings, profile: Settings, options: ConfigurationOptions) {
  const withheld: Setting[] = [];
  const admit = (name: string, value: unknown): boolean => {
    const harmless = HARMLESS[name]?.(project, profile, options) ?? false;
    if (!harmless) withheld.push({ name, value });
    return harmless;
  };

  const entries = Object.entries(project).flatMap(([key, value]) => {
    if (!BY_FIELD.includes(key)) return admit(key, value) ? [[key, value]] : [];
    const fields = Object.entries(value).filter(([field, item]) => admit(`${key}.${field}`, item));
    return fields.length > 0 ? [[key, Object.fromEntries(fields)]] : [];
  });
  return { harmless: Object.fromEntries(entries) as Settings, withheld };
}

function isAtMost(order: readonly (string | undefined)[], value: string | undefined, ceiling: string): boolean {
  return order.indexOf(value) <= order.indexOf(ceiling);
}
