// Reads the rules in one of Claude Code's settings files. Its other settings are none of our business.
import { dirname } from "node:path";
import { isObject } from "../../domain/json.js";
import { parseRule } from "../../domain/permissions/rule-syntax.js";
import { fail, ok } from "../../domain/result.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import { RULE_LISTS, readRule, unknownToolIn } from "./entries.js";
import type { Layer, LayerOptions, SourceFile } from "./layer.js";
import { parseJsonc } from "./parse-jsonc.js";

/** Claude Code's keys under `permissions` that hold no rules. */
const OTHER_KEYS = /^(defaultMode|additionalDirectories|(disable|skip)[A-Z]\w+|\/\/.*|[$_]?comment)$/;
const NARROWING_LIST = /\b(deny|ask)["']?\s*:(?!\s*\[\s*\])/i;

export function readClaudeRules(file: SourceFile, options: LayerOptions): Layer {
  const written = permissionsIn(file);
  if (!written.ok) {
    const lostLimits = file.text.ok && NARROWING_LIST.test(file.text.value) ? (["other"] as const) : [];
    const notices = [`${written.error}. The file is ignored.`];
    return { ...file, settings: {}, notices, broken: true, lostLimits, lostEndpoint: false };
  }

  const isAtRoot = file.kind === "claude-project" && dirname(dirname(file.path)) !== options.cwd;
  const strays = Object.keys(written.value).filter((key) => !RULE_LISTS.some((list) => list === key));
  const reasons = strays.filter((key) => !OTHER_KEYS.test(key)).map((key) => `permissions.${key} is not a known list`);
  const permissions: Record<string, string[]> = {};
  for (const list of RULE_LISTS) {
    for (const entry of [written.value[list] ?? []].flat()) {
      const rule = ruleIn(entry, options.toolNames);
      if (rule.ok) permissions[list] = [...(permissions[list] ?? []), isAtRoot ? fromProject(rule.value) : rule.value];
      // Without an allow rule the user is merely asked, and these lists are full of tools that we don't have.
      else if (list !== "allow") reasons.push(`a rule in permissions.${list} is not understood (${rule.error})`);
    }
  }
  const notices = reasons.map((reason) => `${file.path}: ${reason}, so it is ignored.`);
  const settings = Object.keys(permissions).length > 0 ? { permissions } : {};
  return { ...file, settings, notices, broken: false, lostLimits: [], lostEndpoint: false };
}

function permissionsIn({ path, text }: SourceFile): Result<JsonObject> {
  if (!text.ok) return fail(text.error.message);
  const parsed = parseJsonc(text.value, path, { mergesRepeats: true });
  if (!parsed.ok) return parsed;
  const { value = {} } = parsed;
  if (!isObject(value)) return fail(`${path} must hold an object`);
  const permissions = value.permissions ?? {};
  return isObject(permissions) ? ok(permissions) : fail(`${path} must have an object under "permissions"`);
}

function ruleIn(entry: unknown, toolNames: readonly string[] | undefined): Result<string> {
  if (typeof entry !== "string") return fail(`${JSON.stringify(entry)} is not a string`);
  const unknown = toolNames && unknownToolIn(entry, toolNames);
  return unknown ? fail(`there is no tool "${unknown}" here`) : readRule(entry);
}

/** A relative path in the root's file means the same files, in whichever subfolder the agent starts. */
function fromProject(text: string): string {
  const rule = parseRule(text);
  if (!rule.ok || (rule.value.kind !== "read" && rule.value.kind !== "write")) return text;
  const { pattern } = rule.value;
  if (pattern === undefined || /^(\/|~(\/|$))/.test(pattern)) return text;
  // As in .gitignore, a bare name matches at any depth.
  const anchored = /\/./.test(pattern) ? pattern.replace(/^\.\//, "") : `**/${pattern}`;
  return `${text.slice(0, text.indexOf("("))}(/${anchored})`;
}
