import { join } from "node:path";
import { systemClock, systemRandomness } from "../../adapters/base/clock.js";
import { childEnvironment } from "../../adapters/base/process/child-environment.js";
import { ProcessSupervisor } from "../../adapters/base/process/supervisor.js";
import { createValidator } from "../../adapters/base/validation/ajv-validator.js";
import { lineDiffer } from "../../adapters/filesystem/diff/line-differ.js";
import { createFileSystem } from "../../adapters/filesystem/node-file-system.js";
import { secretVariables } from "../../adapters/models/providers.js";
import { once } from "../../domain/once.js";
import { SecretMask } from "../../domain/permissions/secret-mask.js";
import type { Searcher } from "../../ports/files.js";
import type { Settings } from "../../ports/settings.js";
import type { Shell } from "../../ports/shell.js";
import { defineModule, lazyPort } from "./module.js";
import { TOKENS as T } from "./tokens.js";

const SEARCH_KEYS = ["BRAVE_API_KEY", "TAVILY_API_KEY"];

/** One for the process, so that changes to a file are queued across every agent in it. */
const sharedFileSystem = once(createFileSystem);

export function secretNames({ providers, webSearch }: Settings): string[] {
  return [...secretVariables(providers), ...SEARCH_KEYS, ...(webSearch?.apiKeyEnv ? [webSearch.apiKeyEnv] : [])];
}

/** Files, processes and time. */
export const machineModule = defineModule((provide) => {
  provide(T.Clock, [], () => systemClock);
  provide(T.Randomness, [], () => systemRandomness);
  provide(T.Validator, [], createValidator);
  provide(T.Mask, [], () => new SecretMask());
  provide(T.Files, [], sharedFileSystem);
  provide(T.Differ, [], () => lineDiffer);

  provide(T.Supervisor, [T.Host], ({ closables }) => {
    const supervisor = new ProcessSupervisor();
    closables.push(() => supervisor.stopAll());
    return supervisor;
  });

  provide(T.ChildEnvironment, [T.Host, T.Settings, T.Mask], ({ env }, settings, mask) => {
    const names = secretNames(settings);
    for (const name of names) mask.add(env[name]);
    return childEnvironment(
      env,
      names.filter((name) => !settings.sandbox?.passEnv?.includes(name)),
    );
  });

  provide(T.Searcher, [T.Supervisor, T.ChildEnvironment], (supervisor, env) => {
    const load = async () =>
      (await import("../../adapters/filesystem/search/ripgrep-searcher.js")).createSearcher({ supervisor, env });
    return lazyPort<Searcher>(once(load), ["search"]);
  });

  provide(
    T.Shell,
    [T.Supervisor, T.ChildEnvironment, T.Mask, T.Paths],
    (supervisor, env, mask, { locator, project, spillDir }) => {
      const places = {
        project,
        spillDir,
        home: locator.home,
        cacheDir: join(locator.profileDir(), "sandbox"),
      };
      const load = async () =>
        (await import("../../adapters/shell/shell.js")).createShell({ supervisor, env, mask, ...places });
      return lazyPort<Shell>(once(load), ["sandbox", "start"]);
    },
  );
});
