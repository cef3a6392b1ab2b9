import { dirname, resolve } from "node:path";
import { isObject } from "../../domain/json.js";
import { withHome } from "../../domain/paths.js";
import type { Limit } from "../../domain/permissions/project-trust.js";
import { fail, ok } from "../../domain/result.js";
import { count } from "../../domain/text/amounts.js";
import type { PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings, SandboxSettings, Settings } from "../../ports/settings.js";
import type { FileProblem } from "../base/files/text-file.js";
import { showPath, type Violation, violationsOf } from "../base/validation/violation.js";
import { RULE_LISTS, unknownToolIn, withPlainHosts, wrongEntries } from "./entries.js";
import { limitsAt, limitsInText } from "./lost-limits.js";
import { parseJsonc } from "./parse-jsonc.js";
import { isSettings } from "./settings.schema.js";

export interface SourceFile {
  /** `servers` is a project's `.mcp.json`, and `own-servers` the user's. The last two are Claude Code's files. */
  readonly kind: "profile" | "project" | "servers" | "own-servers" | "claude-user" | "claude-project";
  readonly path: string;
  readonly text: Result<string, FileProblem>;
}

/** The valid settings of one file. */
export interface Layer extends SourceFile {
  readonly settings: Settings;
  readonly notices: readonly string[];
  /** What another program's file asks for and doesn't get. */
  readonly unused?: readonly string[];
  readonly broken: boolean;
  /** The limits that a mistake in the file may have dropped. */
  readonly lostLimits: readonly Limit[];
  /** A mistake in the file dropped a `baseUrl`. */
  readonly lostEndpoint: boolean;
}

type Path = readonly string[];

interface Dropped {
  readonly path: Path;
  readonly reason: string;
  readonly limits: readonly Limit[];
}

export interface LayerOptions {
  readonly home: string;
  readonly cwd: string;
  readonly project: string;
  readonly toolNames?: readonly string[];
}

type WrittenServer = McpServerSettings & { disabled?: boolean; type?: string; description?: string };

/** Settings with the shorthands that the schema allows. */
interface WrittenSettings extends Omit<Settings, "permissions" | "mcpServers"> {
  readonly $schema?: string;
  readonly permissions?: PermissionMode | Settings["permissions"];
  readonly mcpServers?: WrittenServer[] | Record<string, WrittenServer>;
}

const ENDPOINT = /"base.?url"/i;
const MAX_NOTICES = 20;

export function readLayer(file: SourceFile, options: LayerOptions): Layer {
  const object = objectIn(file);
  if (!object.ok) {
    const lostEndpoint = file.text.ok && ENDPOINT.test(file.text.value);
    const notices = [`${object.error}. The file is ignored.`];
    return { ...file, settings: {}, notices, broken: true, lostLimits: limitsInBroken(file), lostEndpoint };
  }

  const { kept, dropped } = validParts(object.value);
  const reasons = dropped.map((part) => part.reason);
  const settings = normalize(kept as WrittenSettings, file, options, (reason) => reasons.push(reason));
  const misnamed = options.toolNames ? misnamedTools(settings, options.toolNames) : [];
  reasons.push(...misnamed.map((part) => part.reason));
  const surplus = reasons.splice(MAX_NOTICES).length;
  if (surplus > 0) reasons.push(`${count(surplus, "more mistake")} not shown`);
  const notices = reasons.map((reason) => `${file.path}: ${reason}.`);
  const lostEndpoint = endpointsIn(object.value) > endpointsIn(kept);
  const lostLimits = [...dropped, ...misnamed].flatMap((part) => part.limits);
  return { ...file, settings, notices, broken: false, lostLimits, lostEndpoint };
}

export function holdsOnlyServers(kind: SourceFile["kind"]): boolean {
  return kind === "servers" || kind === "own-servers";
}

function endpointsIn(settings: unknown): number {
  return JSON.stringify(settings).split(ENDPOINT).length - 1;
}

function limitsInBroken({ kind, text }: SourceFile): Limit[] {
  if (holdsOnlyServers(kind)) return [];
  return text.ok ? limitsInText(text.value) : ["other"];
}

/** A hook or a rule for a tool that doesn't exist guards nothing. */
function misnamedTools({ hooks = {}, permissions = {} }: Settings, toolNames: readonly string[]) {
  const inHooks = Object.entries(hooks).flatMap(([event, list]) => {
    const unknown = list
      .flatMap(({ tools = [] }) => tools)
      .filter((name) => !name.includes("__") && !toolNames.includes(name));
    return unknown.map((name) => ({ name, place: `hooks.${event}`, isLimit: event === "beforeTool" }));
  });
  const inRules = RULE_LISTS.flatMap((list) => {
    const unknown = (permissions[list] ?? []).flatMap((rule) => unknownToolIn(rule, toolNames) ?? []);
    return unknown.map((name) => ({ name, place: `permissions.${list}`, isLimit: list !== "allow" }));
  });
  return [...inHooks, ...inRules].map(
    ({ name, place, isLimit }): Omit<Dropped, "path"> => ({
      reason: `${place} names the tool "${name}", but the tools are ${toolNames.join(", ")}`,
      limits: isLimit ? ["other"] : [],
    }),
  );
}

function objectIn({ kind, path, text }: SourceFile): Result<object> {
  if (!text.ok) return fail(text.error.message);
  const parsed = parseJsonc(text.value, path);
  if (!parsed.ok) return parsed;
  const { value = {} } = parsed;
  if (!isObject(value)) return fail(`${path} must hold an object`);
  if (!holdsOnlyServers(kind) || Object.keys(value).length === 0) return ok(value);
  return "mcpServers" in value ? ok({ mcpServers: value.mcpServers }) : fail(`${path} has no "mcpServers" key`);
}

type Report = (reason: string) => void;

function normalize(
  written: WrittenSettings,
  { kind, path }: SourceFile,
  folders: LayerOptions,
  report: Report,
): Settings {
  const { $schema: _forEditors, permissions, mcpServers, sandbox, providers, ...plain } = written;
  const servers = mcpServers && serverList(mcpServers, report);
  const isElsewhere = kind === "servers" && dirname(path) !== folders.cwd;
  return {
    ...plain,
    ...(permissions && { permissions: typeof permissions === "string" ? { mode: permissions } : permissions }),
    ...(servers && { mcpServers: isElsewhere ? servers.map((server) => startingIn(dirname(path), server)) : servers }),
    ...(sandbox && { sandbox: withAbsolutePaths(withPlainHosts(sandbox), folders) }),
    ...(providers && { providers: kind === "profile" ? providers : withoutSignIn(providers, report) }),
  };
}

function serverList(written: NonNullable<WrittenSettings["mcpServers"]>, report: Report): McpServerSettings[] {
  const all = Array.isArray(written) ? written : Object.entries(written).map(([id, server]) => ({ ...server, id }));
  const servers = new Map<string, McpServerSettings>();
  for (const { disabled, type: _type, description: _description, ...server } of all) {
    if (disabled) continue;
    if (servers.has(server.id)) report(`${showPath(["mcpServers", server.id])} is given twice, so the first is used`);
    else servers.set(server.id, server);
  }
  return [...servers.values()];
}

/** A relative path in a `.mcp.json` means the same file, in whichever subfolder the agent starts. */
function startingIn(folder: string, server: McpServerSettings): McpServerSettings {
  if ("url" in server || /^[$~]/.test(server.cwd ?? "")) return server;
  return { ...server, cwd: resolve(folder, server.cwd ?? ".") };
}

function withAbsolutePaths(sandbox: SandboxSettings, { home, cwd }: LayerOptions): SandboxSettings {
  const absolute = (path: string) => resolve(cwd, withHome(path, home));
  const { read, write, hide } = sandbox;
  return {
    ...sandbox,
    ...(read && { read: read.map(absolute) }),
    ...(write && { write: write.map(absolute) }),
    ...(hide && { hide: hide.map(absolute) }),
  };
}

/** A token endpoint receives the user's refresh token, so no project may name one. */
function withoutSignIn(providers: NonNullable<Settings["providers"]>, report: Report): Settings["providers"] {
  const entries = Object.entries(providers).map(([id, { oauth, ...provider }]) => {
    if (oauth) report(`${showPath(["providers", id, "oauth"])} is read from the profile only, so it is ignored`);
    return [id, provider];
  });
  return Object.fromEntries(entries);
}

/** Removes from a settings object whatever the schema refuses, and says why, once for each part. */
function validParts(value: object): { kept: unknown; dropped: Dropped[] } {
  const dropped = new Map<string, Dropped>();
  for (const violation of [...(isSettings(value) ? [] : violationsOf(isSettings.errors)), ...wrongEntries(value)]) {
    const path = partToDrop(violation);
    const subject = path.length === violation.path.length ? "it" : showPath(path);
    const key = JSON.stringify(path);
    const limits = limitsAt(value, path, violation.isUnknownKey && subject === "it");
    if (!dropped.has(key)) dropped.set(key, { path, reason: `${violation.text}, so ${subject} is ignored`, limits });
  }
  return { kept: without(value, [], dropped), dropped: [...dropped.values()] };
}

/** A server, hook or provider is dropped whole: half of one could run another command or send a key elsewhere. */
function partToDrop({ path, isUnknownKey }: Violation): Path {
  const [section, , field] = path;
  if (section === "providers" && field !== "models") return path.slice(0, 2);
  if (section === "webSearch") return path.slice(0, 1);
  if (isUnknownKey) return path;
  if (section === "providers") return path.slice(0, 4);
  if (section === "mcpServers") return path.slice(0, 2);
  return path.slice(0, 3);
}

function without(value: unknown, path: Path, dropped: ReadonlyMap<string, Dropped>): unknown {
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value)
    .filter(([key]) => !dropped.has(JSON.stringify([...path, key])))
    .map(([key, item]) => [key, without(item, [...path, key], dropped)] as const);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
