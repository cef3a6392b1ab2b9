import { once } from "../../domain/once.js";
import type { Environment } from "../../ports/io.js";
import type { Tracer } from "../../ports/tracer.js";

/** Where every copy of `@opentelemetry/api` 1.x keeps what was registered. Looking there needs no import. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const CAPTURE = /^(true|span_only|span_and_event)$/i;

/** Sends spans to the process's OpenTelemetry provider, whenever one is registered. Until then it loads nothing. */
export function createTracer(env: Environment, version: string): Tracer {
  const load = once(() => import("./start-span.js"));
  return {
    capturesContent: CAPTURE.test(env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.trim() ?? ""),
    isEnabled: () => Reflect.get(globalThis, REGISTRY)?.trace !== undefined,
    start: async (span) => (await load()).startSpan(span, version),
  };
}
