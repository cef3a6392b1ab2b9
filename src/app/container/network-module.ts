import { resolve } from "node:path";
import { createSecretSource } from "../../adapters/auth/secret-source.js";
import { createModelDirectory } from "../../adapters/models/directory.js";
import { SCRIPT_SCHEMA } from "../../adapters/models/scripted/script-schema.js";
import { once } from "../../domain/once.js";
import type { Web } from "../../ports/web.js";
import { readCheckedJson } from "../checked-json.js";
import { resolveVersion } from "../version.js";
import { defineModule, lazyPort } from "./module.js";
import { TOKENS as T } from "./tokens.js";

/** Models, the web and MCP servers, all on one fetch. */
export const networkModule = defineModule((provide) => {
  provide(T.Fetch, [T.Host], ({ env }) =>
    once(async () => (await import("../../adapters/base/http/fetch.js")).createFetch(env)),
  );

  provide(
    T.Models,
    [T.Host, T.Settings, T.Paths, T.Credentials, T.Fetch, T.Mask, T.Validator, T.LearnedCompat],
    ({ env }, { providers }, { folder }, store, fetch, mask, validator, learned) =>
      createModelDirectory({
        env,
        providers,
        fetch,
        learned,
        secrets: createSecretSource({ store, providers, fetch }),
        onSecret: (secret) => mask.add(secret),
        loadScript: (path) => readCheckedJson(resolve(folder, path), SCRIPT_SCHEMA, validator),
      }),
  );

  provide(T.Web, [T.Host, T.Settings, T.Fetch], ({ env }, { webSearch }, fetch) => {
    const load = async () =>
      (await import("../../adapters/web/web.js")).createWeb({ fetch: await fetch(), env, search: webSearch });
    return lazyPort<Web>(once(load), ["search", "fetch"]);
  });

  provide(
    T.ConnectServers,
    [T.Host, T.Paths, T.ChildEnvironment, T.Supervisor, T.Fetch, T.Credentials, T.Mask],
    ({ env, notify, closables }, { folder }, childEnv, supervisor, loadFetch, credentials, mask) =>
      async (servers) => {
        const [{ connectMcpServers }, fetch] = await Promise.all([
          import("../../adapters/mcp/mcp-tool-box.js"),
          loadFetch(),
        ]);
        const version = resolveVersion();
        const fleet = connectMcpServers({
          servers,
          folder,
          env,
          childEnv,
          supervisor,
          fetch,
          credentials,
          mask,
          notify,
          version,
        });
        closables.push(() => fleet.close());
        return fleet;
      },
  );
});
