import { realpath } from "node:fs/promises";
import { revealed } from "../../domain/text/printable.js";
import type { Settings } from "../../ports/settings.js";
import type { Configuration, ConfigurationOptions, ConsultedFile } from "./configuration.js";
import { type Layer, readLayer, type SourceFile } from "./layer.js";
import { BY_FIELD, narrow, type Setting } from "./narrowing.js";
import { TrustStore } from "./trust-store.js";

interface JudgedLayer extends Layer {
  /** What is left out of `settings` for want of trust. */
  readonly withheld: readonly Setting[];
}

/** Takes the files that exist, in the order in which they apply. */
export async function mergeLayers(files: readonly SourceFile[], options: ConfigurationOptions): Promise<Configuration> {
  const { locator, cwd, project } = options;
  const store = new TrustStore(locator.projectStateDir(project));
  const layers: JudgedLayer[] = [];
  for (const file of await distinct(files)) {
    const profile = layers.find((layer) => layer.kind === "profile")?.settings ?? {};
    layers.push(await judge(readLayer(file, { home: locator.home, cwd }), profile, store, options));
  }

  let settings = layers.reduce<Settings>(apply, {});
  const notices = layers.flatMap(noticesOf);
  const doubtful = layers.find((layer) => layer.lostLimit);
  if (doubtful && (settings.permissions?.mode ?? options.defaultMode) !== "read-only") {
    settings = { ...settings, permissions: { mode: "ask" } };
    notices.push(`A limit in ${doubtful.path} may be lost, so the permission mode is "ask" until the file is fixed.`);
  }

  const waiting = layers.filter((layer) => layer.withheld.length > 0);
  const untrusted = { summary: waiting.flatMap(summaryOf).map(revealed).join("\n"), trust: () => store.add(waiting) };
  const misrouting = layers.find(({ lostEndpoint, kind }) => lostEndpoint && kind === "profile");
  return {
    settings,
    ...(misrouting && { lostEndpointIn: misrouting.path }),
    notices: notices.map(revealed),
    files: layers.map((layer) => ({ path: layer.path, state: stateOf(layer) })),
    ...(waiting.length > 0 && { untrusted }),
  };
}

/** In the home folder, the project's settings are the profile's own, perhaps by way of a link. */
async function distinct(files: readonly SourceFile[]): Promise<readonly SourceFile[]> {
  if (files.length === 1) return files;
  const real = await Promise.all(files.map(({ path }) => realpath(path).catch(() => path)));
  return files.filter((_file, index) => real.indexOf(real[index] ?? "") === index);
}

async function judge(
  layer: Layer,
  profile: Settings,
  store: TrustStore,
  options: ConfigurationOptions,
): Promise<JudgedLayer> {
  const whole = { ...layer, withheld: [] };
  if (layer.kind === "profile" || options.trusted) return whole;
  if (layer.kind === "servers" && !layer.settings.mcpServers?.length) return whole;
  const { harmless, withheld } = narrow(layer.settings, profile, options);
  return withheld.length === 0 || (await store.has(layer)) ? whole : { ...layer, settings: harmless, withheld };
}

function apply(base: Settings, { kind, settings }: Layer): Settings {
  return kind === "servers" ? withServers(base, settings.mcpServers ?? []) : overlay(base, settings);
}

function withServers(base: Settings, servers: NonNullable<Settings["mcpServers"]>): Settings {
  const known = base.mcpServers ?? [];
  const added = servers.filter(({ id }) => !known.some((server) => server.id === id));
  return added.length > 0 ? { ...base, mcpServers: [...known, ...added] } : base;
}

function overlay(base: Settings, top: Settings): Settings {
  const sections = Object.entries(top).map(([key, value]) => {
    const below = base[key as keyof Settings] as object | undefined;
    return [key, BY_FIELD.includes(key) ? { ...below, ...value } : value];
  });
  const providers = Object.entries(top.providers ?? {}).map(([id, provider]) => {
    const oauth = base.providers?.[id]?.oauth;
    return [id, oauth ? { ...provider, oauth } : provider];
  });
  // A project adds hooks, and never takes away one of the user's guards.
  const hooks = Object.entries(top.hooks ?? {}).map(([event, added]) => {
    return [event, [...(base.hooks?.[event as keyof Settings["hooks"]] ?? []), ...added]];
  });
  return {
    ...base,
    ...Object.fromEntries(sections),
    ...(top.hooks && { hooks: { ...base.hooks, ...Object.fromEntries(hooks) } }),
    ...(top.providers && { providers: { ...base.providers, ...Object.fromEntries(providers) } }),
  };
}

function noticesOf({ path, notices, withheld }: JudgedLayer): readonly string[] {
  if (withheld.length === 0) return notices;
  const names = withheld.map(({ name }) => name).join(", ");
  return [...notices, `${path} is not trusted, so this is ignored: ${names}. Pass --trust to apply it.`];
}

/** Nothing is shortened, since a command could hide its harm in the part that was cut. */
function summaryOf({ path, withheld }: JudgedLayer): string[] {
  const lines = withheld.flatMap(({ name, value }) =>
    (Array.isArray(value) && value.length > 0 ? value : [value]).map((item) => `  ${name}: ${JSON.stringify(item)}`),
  );
  return [path, ...lines];
}

function stateOf({ broken, withheld, notices }: JudgedLayer): ConsultedFile["state"] {
  if (broken) return "ignored";
  if (withheld.length > 0) return "untrusted";
  return notices.length > 0 ? "partly applied" : "applied";
}
