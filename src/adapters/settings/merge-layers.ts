import {
  addServers,
  failSafe,
  overlaySettings,
  type Setting,
  splitByTrust,
} from "../../domain/permissions/project-trust.js";
import { revealed } from "../../domain/text/printable.js";
import type { Settings } from "../../ports/settings.js";
import type { Configuration, ConfigurationOptions, ConsultedFile } from "./configuration.js";
import { type Layer, readLayer, type SourceFile } from "./layer.js";
import { TrustStore } from "./trust-store.js";

interface CheckedLayer extends Layer {
  /** The settings that are left out because the file is untrusted. */
  readonly withheld: readonly Setting[];
}

/** Takes the files that exist, in the order in which they apply. */
export async function mergeLayers(files: readonly SourceFile[], options: ConfigurationOptions): Promise<Configuration> {
  const { locator, cwd, project } = options;
  const store = new TrustStore(locator.projectStateDir(project));
  const layers: CheckedLayer[] = [];
  for (const file of files) {
    const profile = layers.find((layer) => layer.kind === "profile")?.settings ?? {};
    layers.push(await checkTrust(readLayer(file, { home: locator.home, cwd }), profile, store, options));
  }

  const merged = layers.reduce<Settings>(applyLayer, {});
  const notices = layers.flatMap(noticesOf);
  const faulty = layers.find((layer) => layer.lostLimit);
  const safe = faulty && failSafe(merged, options.defaultMode);
  if (safe) {
    notices.push(`A limit in ${faulty.path} may be lost, so the permission mode is "ask" until the file is fixed.`);
  }

  const untrustedLayers = layers.filter((layer) => layer.withheld.length > 0);
  const summary = untrustedLayers.flatMap(summaryOf).map(revealed).join("\n");
  const misrouting = layers.find(({ lostEndpoint, kind }) => lostEndpoint && kind === "profile");
  return {
    settings: safe ?? merged,
    ...(misrouting && { lostEndpointIn: misrouting.path }),
    notices: notices.map(revealed),
    files: layers.map((layer) => ({ path: layer.path, state: stateOf(layer) })),
    ...(untrustedLayers.length > 0 && { untrusted: { summary, trust: () => store.add(untrustedLayers) } }),
  };
}

async function checkTrust(
  layer: Layer,
  profile: Settings,
  store: TrustStore,
  options: ConfigurationOptions,
): Promise<CheckedLayer> {
  const whole = { ...layer, withheld: [] };
  if (layer.kind === "profile" || options.trusted) return whole;
  if (layer.kind === "servers" && !layer.settings.mcpServers?.length) return whole;
  const { harmless, withheld } = splitByTrust(layer.settings, profile, options);
  return withheld.length === 0 || (await store.has(layer)) ? whole : { ...layer, settings: harmless, withheld };
}

function applyLayer(base: Settings, { kind, settings }: Layer): Settings {
  return kind === "servers" ? addServers(base, settings) : overlaySettings(base, settings);
}

function noticesOf({ path, notices, withheld }: CheckedLayer): readonly string[] {
  if (withheld.length === 0) return notices;
  const names = withheld.map(({ name }) => name).join(", ");
  return [...notices, `${path} is not trusted, so this is ignored: ${names}. Pass --trust to apply it.`];
}

/** Nothing is shortened, since a command could hide its harm in the part that was cut. */
function summaryOf({ path, withheld }: CheckedLayer): string[] {
  const lines = withheld.flatMap(({ name, value }) =>
    (Array.isArray(value) && value.length > 0 ? value : [value]).map((item) => `  ${name}: ${JSON.stringify(item)}`),
  );
  return [path, ...lines];
}

function stateOf({ broken, withheld, notices }: CheckedLayer): ConsultedFile["state"] {
  if (broken) return "ignored";
  if (withheld.length > 0) return "untrusted";
  return notices.length > 0 ? "partly applied" : "applied";
}
