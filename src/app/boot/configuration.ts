import type { Configuration, ConfigurationOptions } from "../../adapters/settings/configuration.js";
import { loadConfiguration } from "../../adapters/settings/load-configuration.js";
import { applyUpgrades } from "../../adapters/settings/upgrades.js";
import { unlessAborted } from "../../domain/abort.js";
import { overlaySettings } from "../../domain/permissions/project-trust.js";
import { fail, ok } from "../../domain/result.js";
import type { PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { Settings, ToolCollection } from "../../ports/settings.js";
import { TOKENS } from "../container/tokens.js";
import { callsModels, listFlag, numberFlag, type ParsedInvocation, textFlag } from "../invocation/parse.js";
import type { Configured, Located } from "./context.js";
import { isAttended } from "./io.js";
import { defaultOptions } from "./load-settings.js";
import { providerByEnvironment } from "./model-choice.js";

/** Loads the settings, after asking whether to trust the project's. */
export async function configure(context: Located): Promise<Result<Configured>> {
  const { notices, locator, invocation } = context;
  const options = optionsFor(context);
  const found = await loadConfiguration(options);
  const configuration = (await trustedNow(found, context)) ? await loadConfiguration(options) : found;
  for (const notice of configuration.notices) notices.post(notice);
  if (configuration.lostEndpointIn && callsModels(invocation)) {
    return fail(`Fix ${configuration.lostEndpointIn} first: without its baseUrl, requests could go to the wrong host.`);
  }
  await applyUpgrades(locator);
  const settings = withFlags(configuration.settings, options, invocation);
  return ok({ ...context, settings, settingsFiles: configuration.files });
}

function optionsFor({ locator, cwd, invocation, env }: Located): ConfigurationOptions {
  const defaults = defaultOptions(locator, cwd);
  return {
    ...defaults,
    trusted: invocation.flags.trust === true,
    baseProvider: (profile) => defaults.providerOf(profile.defaultModel ?? "", profile) ?? providerByEnvironment(env),
    defaultCollection: invocation.command === "agent" ? "all" : "coding",
  };
}

/** Asks about a project's settings, if someone is there to answer. */
async function trustedNow({ untrusted }: Configuration, context: Located): Promise<boolean> {
  const { invocation, io, container, notices, signal } = context;
  if (!untrusted || !isAttended(io) || (invocation.mode !== "repl" && invocation.mode !== "print")) return false;
  const view = await container.get(TOKENS.View)();
  const choices = [
    { value: "trust", label: "Trust this project" },
    { value: "ignore", label: "Go on without them" },
  ];
  const asked = view.ask?.({
    style: "confirm",
    title: "Apply this project's settings?",
    body: untrusted.summary,
    choices,
  });
  if (!asked || (await unlessAborted(asked, signal)) !== "trust") return false;
  const stored = await untrusted.trust();
  if (!stored.ok) notices.post(stored.error);
  return stored.ok;
}

/** Flags outrank every file, and the command's defaults fill the gaps. */
function withFlags(settings: Settings, defaults: ConfigurationOptions, invocation: ParsedInvocation): Settings {
  const legacyMode = invocation.flags["allow-all-commands"] ? "full" : undefined;
  const mode = textFlag<PermissionMode>(invocation, "permissions") ?? legacyMode ?? settings.permissions?.mode;
  const collection = textFlag<ToolCollection>(invocation, "tools") ?? settings.tools?.collection;
  const [allow, deny, hosts] = ["allow", "deny", "allow-host"].map((name) => listFlag(invocation, name));
  return overlaySettings(settings, {
    permissions: { mode: mode ?? defaults.defaultMode, allow, deny },
    sandbox: { hosts },
    tools: { collection: collection ?? defaults.defaultCollection },
    maxCost: numberFlag(invocation, "max-cost") ?? settings.maxCost,
  });
}
