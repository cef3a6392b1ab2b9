import { fail, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";

const PROTOCOLS = ["http/protobuf", "http/json"] as const;
const DEFAULT_ENDPOINT = "http://localhost:4318";

export interface ExportSettings {
  readonly url: URL;
  readonly protocol: (typeof PROTOCOLS)[number];
}

/** Where the standard variables say that spans should go. It is undefined if they ask for no export. */
export function exportSettings(env: Environment): Result<ExportSettings | undefined> {
  const variable = (name: string) => env[`OTEL_${name}`]?.trim() || undefined;
  const [base, whole] = [variable("EXPORTER_OTLP_ENDPOINT"), variable("EXPORTER_OTLP_TRACES_ENDPOINT")];
  const exporters = variable("TRACES_EXPORTER")
    ?.toLowerCase()
    .split(/\s*,\s*/);
  const isAsked = exporters ? exporters.includes("otlp") : (whole ?? base) !== undefined;
  if (!isAsked || variable("SDK_DISABLED")?.toLowerCase() === "true") return ok(undefined);

  const named = variable("EXPORTER_OTLP_TRACES_PROTOCOL") ?? variable("EXPORTER_OTLP_PROTOCOL") ?? PROTOCOLS[0];
  const protocol = PROTOCOLS.find((known) => known === named);
  if (!protocol) return fail(`OTEL_EXPORTER_OTLP_TRACES_PROTOCOL must be ${PROTOCOLS.join(" or ")}, not ${named}`);

  const address = whole ?? `${(base ?? DEFAULT_ENDPOINT).replace(/\/$/, "")}/v1/traces`;
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return ok({ url: new URL(address), protocol });
  // The value may hold a password, so the message leaves it out.
  return fail(`OTEL_EXPORTER_OTLP_${whole ? "TRACES_" : ""}ENDPOINT must be a URL such as ${DEFAULT_ENDPOINT}`);
}
