// The entries of the lists of rules and hosts, which settings files, flags and the library all take.
import { isObject } from "../../domain/json.js";
import { parseRule } from "../../domain/permissions/rule-syntax.js";
import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import type { SandboxSettings } from "../../ports/settings.js";
import type { Violation } from "../base/validation/violation.js";

/** Gives an entry as it is to be used, or a sentence that quotes it and says what is wrong. */
export type EntryReader = (text: string) => Result<string>;

export const RULE_LISTS = ["allow", "ask", "deny"] as const;

/** Several rules in one string would parse as one, whose pattern matches nothing. */
const SEVERAL_RULES = /^\w+\([^()]*\)[\s,]+\w+\(/;

export const readRule: EntryReader = (text) => {
  if (SEVERAL_RULES.test(text)) return fail(`"${text}" holds several rules. Give each by itself`);
  const rule = parseRule(text);
  return rule.ok ? ok(text.trim()) : rule;
};

/** A URL or a port is refused: the whole host would be opened, which is more than it says. */
export const readHost: EntryReader = (text) => {
  const given = text.trim();
  if (given === "*") return fail('"*" is not a host. Set sandbox.network to true to open every host');
  const isIpv6 = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(given);
  const authority = isIpv6 ? `[${given}]` : given;
  const host = hostIn(authority.includes("://") ? authority.replace(/^.*?:\/\//, "") : authority);
  if (host === undefined) return fail(`"${text}" is not a host. Write a name, an address or one such as *.example.com`);
  const holdsMore = /[/@?#:\\]/.test(authority.replace(/^\[.*\]/, ""));
  return holdsMore ? fail(`"${text}" is more than a host. To allow all of that host, write ${host}`) : ok(host);
};

/** As a connection names it: in lower case and Punycode, with no brackets and no final dot. */
function hostIn(address: string): string | undefined {
  const wildcard = address.startsWith("*.") ? "*." : "";
  const url = `http://${address.slice(wildcard.length)}`;
  const name = URL.canParse(url) ? new URL(url).hostname.replace(/\.$/, "") : "";
  if (name.startsWith("[")) return wildcard ? undefined : name.slice(1, -1);
  return /^[\w-]+(\.[\w-]+)*$/.test(name) ? wildcard + name : undefined;
}

/** A pattern would be taken for a file's name, and hide nothing. */
const readHiddenPath: EntryReader = (text) =>
  text.includes("*") ? fail(`"${text}" is a pattern. Put Read(${text}) in permissions.deny instead`) : ok(text);

const LISTS: readonly (readonly [section: string, list: string, read: EntryReader])[] = [
  ...RULE_LISTS.map((list) => ["permissions", list, readRule] as const),
  ["sandbox", "hosts", readHost],
  ["sandbox", "hide", readHiddenPath],
];

/** The mistakes in a settings object that its schema can't see. */
export function wrongEntries(settings: unknown): Violation[] {
  return LISTS.flatMap(([section, list, read]) => {
    const fields = isObject(settings) && settings[section];
    const entries = isObject(fields) && fields[list];
    return (Array.isArray(entries) ? entries : []).flatMap((text, index) => {
      const entry = typeof text === "string" ? read(text) : ok();
      if (entry.ok) return [];
      const path = [section, list, String(index)];
      return { path, isUnknownKey: false, text: `${section}.${list}[${index}] is wrong (${entry.error})` };
    });
  });
}

/** The tool that a rule names, if there is none of that name. MCP tools, whose names hold `__`, aren't known yet. */
export function unknownToolIn(text: string, toolNames: readonly string[]): string | undefined {
  const rule = parseRule(text);
  const name = rule.ok && rule.value.kind === "tool" ? rule.value.pattern : undefined;
  return name === undefined || /__|\*/.test(name) || toolNames.includes(name) ? undefined : name;
}

export function withPlainHosts(sandbox: SandboxSettings): SandboxSettings {
  const hosts = sandbox.hosts?.map(readHost).flatMap((host) => (host.ok ? host.value : []));
  return hosts ? { ...sandbox, hosts } : sandbox;
}
