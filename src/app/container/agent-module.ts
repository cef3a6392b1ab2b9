import { join } from "node:path";
import { childEnvironment, safeVariables } from "../../adapters/base/process/child-environment.js";
import { secretVariables } from "../../adapters/models/providers.js";
import { createTracer } from "../../adapters/telemetry/tracer.js";
import { once } from "../../domain/once.js";
import { OTLP_HEADER_VARIABLES } from "../../domain/secrets/otlp-headers.js";
import type { CommandParser, DependencyHosts } from "../../ports/command-parser.js";
import type { LanguageServers } from "../../ports/diagnostics.js";
import type { PdfReader, Searcher } from "../../ports/files.js";
import type { Settings } from "../../ports/settings.js";
import type { Shell } from "../../ports/shell.js";
import type { Web } from "../../ports/web.js";
import { resolveVersion } from "../version.js";
import { lazyPort, type Module } from "./module.js";
import { TOKENS as T } from "./tokens.js";

/** The token of each port that a lead and its teammates both have. */
export const WORK_PORT_TOKENS = {
  clock: T.Clock,
  random: T.Randomness,
  validator: T.Validator,
  mask: T.Mask,
  files: T.Files,
  searcher: T.Searcher,
  differ: T.Differ,
  pdfReader: T.PdfReader,
  shell: T.Shell,
  parser: T.Parser,
  dependencyHosts: T.DependencyHosts,
  web: T.Web,
  allowList: T.AllowList,
  tracer: T.Tracer,
};

const SEARCH_KEYS = ["BRAVE_API_KEY", "TAVILY_API_KEY"];

export function secretNames({ providers, webSearch }: Settings): string[] {
  const ownSearchKey = webSearch?.apiKeyEnv ? [webSearch.apiKeyEnv] : [];
  return [...secretVariables(providers), ...SEARCH_KEYS, ...ownSearchKey, ...OTLP_HEADER_VARIABLES];
}

/** The ports that an agent works through. */
export const agentModule: Module = (provide) => {
  provide(T.Models, { modelsUnder: T.ModelsUnder, settings: T.Settings }, ({ modelsUnder, settings }) =>
    modelsUnder(settings),
  );

  provide(T.ChildEnvironment, { host: T.Host, settings: T.Settings, mask: T.Mask }, ({ host, settings, mask }) => {
    const names = secretNames(settings);
    for (const name of names) mask.add(host.env[name]);
    const withheld = names.filter((name) => !settings.sandbox?.passEnv?.includes(name));
    return childEnvironment(host.env, withheld);
  });

  provide(T.Searcher, { supervisor: T.Supervisor, env: T.ChildEnvironment }, (options) => {
    const load = async () =>
      (await import("../../adapters/filesystem/search/ripgrep-searcher.js")).createSearcher(options);
    return lazyPort<Required<Searcher>>(once(load), ["search", "searchWithin"]);
  });

  provide(T.PdfReader, {}, () => {
    const load = async () => (await import("../../adapters/filesystem/pdf-reader.js")).pdfReader;
    return lazyPort<PdfReader>(load, ["pages"]);
  });

  provide(
    T.Shell,
    {
      supervisor: T.Supervisor,
      outerEnv: T.ChildEnvironment,
      mask: T.Mask,
      host: T.Host,
      paths: T.Paths,
      settings: T.Settings,
    },
    ({ paths: { locator, project, spillDir, isolatedHome }, host, settings: { sandbox = {} }, ...ports }) => {
      const cacheDir = join(locator.profileDir(), "sandbox");
      const places = { project, spillDir, isolatedHome, home: locator.home, cacheDir };
      const env = host.isEnvPrivate ? childEnvironment(safeVariables(host.env, sandbox.passEnv), []) : ports.outerEnv;
      const load = async () => {
        const { createShell } = await import("../../adapters/shell/shell.js");
        const { withRipgrep } = await import("../../adapters/filesystem/search/packaged-ripgrep.js");
        return createShell({ ...ports, ...places, taskPorts: sandbox.ports, env: await withRipgrep(env) });
      };
      return lazyPort<Required<Shell>>(once(load), ["sandbox", "start", "connect", "release", "entersViews"]);
    },
  );

  provide(T.Parser, { supervisor: T.Supervisor, env: T.ChildEnvironment, paths: T.Paths }, ({ paths, ...ports }) => {
    const load = async () => {
      const { createCommandParser } = await import("../../adapters/command-parser/command-parser.js");
      return createCommandParser({ ...ports, project: paths.project });
    };
    return lazyPort<CommandParser>(once(load), ["parse"]);
  });

  provide(
    T.DependencyHosts,
    { supervisor: T.Supervisor, env: T.ChildEnvironment, loadFetch: T.Fetch, paths: T.Paths },
    ({ paths: { locator, project }, ...ports }) => {
      const options = { ...ports, project, home: locator.home, cacheDir: join(locator.profileDir(), "sandbox") };
      const load = async () =>
        (await import("../../adapters/dependency-hosts/dependency-hosts.js")).createDependencyHosts(options);
      return lazyPort<DependencyHosts>(once(load), ["isNeeded"]);
    },
  );

  provide(
    T.LanguageServers,
    { env: T.ChildEnvironment, searcher: T.Searcher, settings: T.Settings },
    ({ settings: { diagnostics = {} }, ...ports }) => {
      const load = async () => {
        const { createLanguageServers } = await import("../../adapters/language-servers/language-servers.js");
        return createLanguageServers({ ...ports, servers: diagnostics.servers });
      };
      return diagnostics.enabled === false ? undefined : lazyPort<LanguageServers>(once(load), ["open"]);
    },
  );

  provide(T.Web, { host: T.Host, settings: T.Settings, loadFetch: T.Fetch }, ({ host, settings, loadFetch }) => {
    const load = async () => {
      const { createWeb } = await import("../../adapters/web/web.js");
      return createWeb({ fetch: await loadFetch(), env: host.env, search: settings.webSearch });
    };
    return lazyPort<Web>(once(load), ["search", "fetch"]);
  });

  provide(T.Tracer, { host: T.Host }, ({ host }) => createTracer(host.env, resolveVersion()));

  provide(T.WorkPorts, WORK_PORT_TOKENS, (ports) => ports);

  provide(
    T.AgentPorts,
    { work: T.WorkPorts, checkpoints: T.Checkpoints, teamLeader: T.TeamRunner, languageServers: T.LanguageServers },
    ({ work, ...own }) => ({ ...work, ...own }),
  );
};
