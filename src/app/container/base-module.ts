import { resolve } from "node:path";
import { createSecretSource } from "../../adapters/auth/secret-source.js";
import { systemClock, systemRandomness } from "../../adapters/base/clock.js";
import { Locator } from "../../adapters/base/locator.js";
import { ProcessSupervisor } from "../../adapters/base/process/supervisor.js";
import { createValidator } from "../../adapters/base/validation/ajv-validator.js";
import { lineDiffer } from "../../adapters/filesystem/diff/line-differ.js";
import { createFileSystem } from "../../adapters/filesystem/node-file-system.js";
import { NodeSecretFiles } from "../../adapters/filesystem/secret-files.js";
import { createModelDirectory } from "../../adapters/models/directory.js";
import { SCRIPT_SCHEMA } from "../../adapters/models/scripted/script-schema.js";
import { readCheckedJson } from "../../adapters/settings/json-file.js";
import { once } from "../../domain/once.js";
import { SecretMask } from "../../domain/permissions/secret-mask.js";
import type { Module } from "./module.js";
import { TOKENS as T } from "./tokens.js";

/** One for the process, so that changes to a file are queued across every agent in it. */
const sharedFileSystem = once(createFileSystem);

/** The adapters that need no settings. */
export const baseModule: Module = (provide) => {
  provide(T.Clock, {}, () => systemClock);
  provide(T.Randomness, {}, () => systemRandomness);
  provide(T.Validator, {}, () => createValidator());
  provide(T.Files, {}, sharedFileSystem);
  provide(T.Differ, {}, () => lineDiffer);

  provide(T.Mask, { host: T.Host }, ({ host }) => {
    const mask = new SecretMask([], new NodeSecretFiles(new Locator(host.env).home));
    mask.learnEnvironment(host.env);
    return mask;
  });

  provide(T.Supervisor, { host: T.Host }, ({ host }) => {
    const supervisor = new ProcessSupervisor();
    host.closables.push(() => supervisor.stopAll());
    return supervisor;
  });

  provide(T.Fetch, { host: T.Host }, ({ host }) =>
    once(async () => (await import("../../adapters/base/http/fetch.js")).createFetch(host.env)),
  );

  provide(
    T.ModelsUnder,
    {
      host: T.Host,
      paths: T.Paths,
      store: T.Credentials,
      fetch: T.Fetch,
      mask: T.Mask,
      validator: T.Validator,
      learned: T.LearnedCompat,
    },
    ({ host, paths, store, fetch, mask, validator, learned }) =>
      ({ providers }) =>
        createModelDirectory({
          env: host.env,
          providers,
          fetch,
          learned,
          secrets: createSecretSource({ store, providers, fetch }),
          onSecret: (secret) => mask.add(secret),
          loadScript: (path) => readCheckedJson(resolve(paths.folder, path), SCRIPT_SCHEMA, validator),
        }),
  );
};
