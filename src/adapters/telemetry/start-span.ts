import {
  type Context,
  context,
  ROOT_CONTEXT,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import type { Span, SpanStart } from "../../ports/tracer.js";

const SCOPE = "indusagi-agent";
const KINDS = { internal: SpanKind.INTERNAL, client: SpanKind.CLIENT, consumer: SpanKind.CONSUMER };

export function startSpan({ name, kind = "internal", attributes, traceparent }: SpanStart, version: string): Span {
  const parent = traceparent === undefined ? context.active() : remoteParent(traceparent);
  const span = trace.getTracer(SCOPE, version).startSpan(name, { kind: KINDS[kind], attributes }, parent);
  const inside = trace.setSpan(parent, span);
  return {
    isRecording: span.isRecording(),
    traceparent: traceparentOf(span.spanContext()),
    within: (work) => context.with(inside, work),
    setAttributes: (more) => void span.setAttributes(more),
    addEvent: (event, details) => void span.addEvent(event, details),
    end(error) {
      if (error) {
        span.setAttribute("error.type", error.type);
        span.setStatus({ code: SpanStatusCode.ERROR, message: error.message });
      }
      span.end();
    },
  };
}

/** The registered propagator isn't used, since a lead and its workers may have different ones, or none. */
function traceparentOf({ traceId, spanId, traceFlags }: SpanContext): string {
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
}

/** The SDK starts a new trace if the ids aren't valid. */
function remoteParent(traceparent: string): Context {
  const [, traceId = "", spanId = "", flags = ""] = traceparent.split("-");
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: Number.parseInt(flags, 16),
    isRemote: true,
  });
}
