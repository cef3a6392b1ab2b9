import type { Span, SpanAttributes, SpanError, SpanStart, Tracer } from "../../ports/tracer.js";
import { MASK, SecretMask } from "../permissions/secret-mask.js";
import { messageOf } from "../result.js";
import { secrecyOf } from "../secrets/values.js";

/** Attributes that may quote the user, the model or a tool. Each is text or a JSON value. */
export type Content = Readonly<Record<string, unknown>>;

export interface SpanOutcome {
  readonly attributes?: SpanAttributes;
  readonly content?: Content;
  readonly error?: SpanError;
}

/** How a piece of work that gives a `T` appears in a trace. */
export interface SpanPlan<T> extends SpanStart {
  content?(): Content;
  outcome(value: T): SpanOutcome;
}

/** Runs work inside spans. All text passes through here, so none is recorded unasked or unmasked. */
export class Tracing {
  constructor(
    private readonly tracer: Tracer | undefined,
    private readonly mask = new SecretMask(),
    /** The name of the agent whose work this is. */
    readonly agent = "lead",
  ) {}

  /** While tracing is off, `plan` isn't called and `work` gets no span. */
  span<T>(plan: () => SpanPlan<T>, work: (span?: Span) => Promise<T>): Promise<T> {
    return this.tracer?.isEnabled() ? this.#record(this.tracer, plan(), work) : work();
  }

  async #record<T>(tracer: Tracer, plan: SpanPlan<T>, work: (span: Span) => Promise<T>): Promise<T> {
    const { name, kind, attributes, traceparent } = plan;
    const span = await tracer.start({ name, kind, attributes, traceparent });
    const captures = tracer.capturesContent && span.isRecording;
    let outcome: SpanOutcome = {};
    try {
      const value = await span.within(() => work(span));
      outcome = plan.outcome(value);
      return value;
    } catch (thrown) {
      outcome = { error: { type: thrown instanceof Error ? thrown.name : "_OTHER", message: messageOf(thrown) } };
      throw thrown;
    } finally {
      const { error } = outcome;
      // The input is masked only now, since the work may have taught the mask a secret that is in it.
      const content = captures ? this.#masked({ ...plan.content?.(), ...outcome.content }) : {};
      const message = captures && error?.message ? this.mask.apply(error.message) : undefined;
      span.setAttributes({ ...outcome.attributes, ...content });
      span.end(error && { type: error.type, message });
    }
  }

  #masked(content: Content): SpanAttributes {
    const hide = (key: string, value: unknown) => {
      if (typeof value !== "string") return value;
      return secrecyOf(key) === "certain" ? MASK : this.mask.apply(value);
    };
    const asText = (value: unknown) =>
      typeof value === "string" ? this.mask.apply(value) : JSON.stringify(value, hide);
    return Object.fromEntries(Object.entries(content).map(([name, value]) => [name, asText(value)]));
  }
}
