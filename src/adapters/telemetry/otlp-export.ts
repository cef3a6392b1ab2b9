// Only the commands load this, and they have the SDK in their bundle. A program that embeds us brings its own.
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { setGlobalErrorHandler } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { withinTime } from "../../domain/abort.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import { systemClock } from "../base/clock.js";
import { proxyFor } from "../base/http/proxy.js";
import type { ExportSettings } from "./export-settings.js";

const EXPORTERS = { "http/protobuf": ProtobufExporter, "http/json": JsonExporter };
/** How long a collector may hold up the end of a command. */
const FLUSH_MS = 2000;

export interface SpanExport {
  /** Sends the spans that are left. It fails if any, now or earlier, didn't reach the collector. */
  close(): Promise<Result<void>>;
}

/** Registers the process's provider. The SDK itself reads the headers, the sampler and the limits from `process.env`. */
export async function startExport(
  { url, protocol }: ExportSettings,
  service: { readonly name: string; readonly version: string },
): Promise<SpanExport> {
  const exporter = new EXPORTERS[protocol]({ url: url.href, httpAgentOptions: await proxiedAgent(url) });
  const resource = defaultResource()
    .merge(resourceFromAttributes({ "service.name": service.name, "service.version": service.version }))
    .merge(detectResources({ detectors: [envDetector] }));
  const provider = new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(exporter)] });
  let problem: string | undefined;
  function note(error: unknown): void {
    problem ??= messageOf(error);
  }
  setGlobalErrorHandler(note);
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(provider);
  return {
    async close() {
      const flushed = provider.shutdown().catch(note);
      const isInTime = await withinTime(
        flushed.then(() => true),
        systemClock,
        FLUSH_MS,
      );
      if (!isInTime) note(`they weren't accepted within ${FLUSH_MS / 1000} s`);
      return problem === undefined ? ok() : fail(`can't send spans to ${url.host}: ${problem}`);
    },
  };
}

/** The exporter knows nothing of proxies, and the rest of our traffic obeys them. */
async function proxiedAgent(url: URL) {
  const proxy = proxyFor(url, process.env);
  if (!proxy) return undefined;
  const { proxyAgent } = await import("../base/http/proxy-agent.js");
  return () => proxyAgent(proxy, url, { keepAlive: true });
}
