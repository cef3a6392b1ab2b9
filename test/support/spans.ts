import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { onTestFinished } from "vitest";
import { startSite } from "../adapters/web/site.js";

/** Registers the SDK until the test ends, as an embedder would. */
export function recordSpans(config = {}) {
  const exporter = new InMemorySpanExporter();
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(
    new BasicTracerProvider({ ...config, spanProcessors: [new SimpleSpanProcessor(exporter)] }),
  );
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const all = () => exporter.getFinishedSpans();
  const link = (span) => ({
    name: span.name,
    spanId: span.spanContext().spanId,
    parentSpanId: span.parentSpanContext?.spanId,
  });
  return {
    all,
    named: (prefix) => all().filter(({ name }) => name.startsWith(prefix)),
    paths: () => pathsOf(all().map(link)),
    text: () => JSON.stringify(all().map(({ name, attributes, events, status }) => [name, attributes, events, status])),
  };
}

/** Does work in a span of the embedder's own. */
export function inSpan(name, work) {
  return trace.getTracer("embedder").startActiveSpan(name, async (span) => {
    try {
      return await work();
    } finally {
      span.end();
    }
  });
}

/** A loopback OTLP receiver, and the variables that send spans to it as JSON. */
export async function startCollector(status = 200) {
  const site = await startSite((_request, response) => response.writeHead(status).end());
  const resources = () => site.requests.flatMap(({ body }) => JSON.parse(body).resourceSpans);
  const spans = () => resources().flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans));
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: site.url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
  return { ...site, env, resources, paths: () => pathsOf(spans()) };
}

/** Each span as the names from its root down to it, sorted. A parent that never came is `?`. */
function pathsOf(spans) {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  function pathOf(span) {
    if (!span) return "?";
    return span.parentSpanId ? `${pathOf(byId.get(span.parentSpanId))} > ${span.name}` : span.name;
  }
  return spans.map(pathOf).sort();
}
