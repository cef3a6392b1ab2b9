// Reads the `hooks` of one of Claude Code's settings files.
import { isMatch } from "../../domain/hooks/claude-format.js";
import { CLAUDE_EVENTS } from "../../domain/hooks/claude-input.js";
import { isObject } from "../../domain/json.js";
import { parseRule } from "../../domain/permissions/rule-syntax.js";
import { fail, ok } from "../../domain/result.js";
import { shellQuoted } from "../../domain/text/shell-quote.js";
import type { Result } from "../../ports/result.js";
import type { HookEvent, HookSettings, Settings } from "../../ports/settings.js";
import { tryOr } from "../base/files/file-failures.js";

const MAX_TIMEOUT_SECS = 86_400;
const OUR_EVENTS = new Map(Object.entries(CLAUDE_EVENTS).map(([ours, theirs]) => [theirs, ours as HookEvent]));

/** `unused` has a clause for each hook that is left out. `cwd` is where the hooks start, relative to the project. */
export function readClaudeHooks(written: unknown, cwd?: string): { hooks: Settings["hooks"]; unused: string[] } {
  const hooks: Partial<Record<HookEvent, HookSettings[]>> = {};
  const unused = new Set<string>();
  for (const [name, groups] of Object.entries(isObject(written) ? written : {})) {
    const event = OUR_EVENTS.get(name);
    for (const { matcher, handler } of handlersIn(groups)) {
      const hook = event ? readHook(event, matcher, handler) : fail("there is no such event here");
      if (!hook.ok) unused.add(`a ${name} hook is not run, as ${hook.error}`);
      else if (event) hooks[event] = [...(hooks[event] ?? []), { ...hook.value, ...(cwd && { cwd }) }];
    }
  }
  return { hooks: Object.keys(hooks).length > 0 ? hooks : undefined, unused: [...unused] };
}

function handlersIn(groups: unknown): { matcher: unknown; handler: unknown }[] {
  return [groups].flat().flatMap((group) => {
    const { matcher, hooks } = isObject(group) ? group : { matcher: undefined, hooks: undefined };
    return [hooks].flat().map((handler) => ({ matcher, handler }));
  });
}

function readHook(event: HookEvent, matcher: unknown, handler: unknown): Result<HookSettings> {
  if (!isObject(handler)) return fail('it is not in a list under "hooks"');
  const { type = "command", command, args, timeout } = handler;
  if (type !== "command") return fail(`its type is ${JSON.stringify(type)}, and only commands are run`);
  if (typeof command !== "string" || command === "") return fail("it has no command");
  if (args !== undefined && !Array.isArray(args)) return fail('its "args" is not a list');
  const condition = handler.if === undefined ? undefined : parseRule(String(handler.if));
  if (condition?.ok === false) return fail('its "if" is not a rule that we understand');

  const pattern = matcher ?? "";
  if (typeof pattern !== "string" || !isPattern(pattern)) return fail("its matcher is not a valid pattern");
  if (event === "sessionStart" && !isMatch(pattern, "startup") && !isMatch(pattern, "resume")) {
    return fail("it is neither for startup nor for resume");
  }
  return ok({
    command: args ? [command, ...args].map((word) => shellWord(String(word))).join(" ") : command,
    format: "claude",
    ...(condition && { if: condition.value.text }),
    ...(pattern && { matcher: pattern }),
    ...(typeof timeout === "number" && timeout > 0 && { timeoutSecs: Math.min(timeout, MAX_TIMEOUT_SECS) }),
  });
}

/** With `args`, no shell reads the words, and only the project's folder is filled in. */
function shellWord(word: string): string {
  return word
    .split(/\$\{CLAUDE_PROJECT_DIR\}/)
    .map(shellQuoted)
    .join('"$CLAUDE_PROJECT_DIR"');
}

function isPattern(matcher: string): boolean {
  return tryOr(undefined, () => isMatch(matcher, "")) !== undefined;
}
