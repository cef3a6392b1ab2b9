import { BaseAnthropic, type ClientOptions } from "@anthropic-ai/sdk/client";
import { type CallContext, type Invoke, ProviderCall, type StreamedResponse } from "../provider-call.js";
import { serverEvents } from "../server-events.js";
import { messagesRequest } from "./request.js";
import { readMessagesStream } from "./stream.js";

const VERTEX_VERSION = "vertex-2023-10-16";
/** Bedrock refuses the SDK's own version for models before Claude 4.7. */
const BEDROCK_VERSION = "2023-06-01";

/** A client that reads no settings from the process's environment or from a profile on disk. */
class Client extends BaseAnthropic {
  constructor(options: ClientOptions) {
    super({ ...options, authToken: null, webhookKey: null, streamIdleTimeout: null, openTelemetry: false });
    // No option turns ANTHROPIC_CUSTOM_HEADERS off, and those would go to other providers too.
    (this as unknown as { _options: ClientOptions })._options.defaultHeaders = undefined;
  }

  protected override _shouldResolveDefaultCredentials(): boolean {
    return false;
  }
}

export const invoke: Invoke = (context) => {
  const call = new ProviderCall(context);
  return call.run(async () => {
    const client = new Client({ ...call.sdkOptions(), apiKey: context.access.secret?.value ?? null });
    const { path, body } = addressed(context);
    // `Messages.create` would print to the console for a deprecated model, and knows only one path.
    const response: unknown = await client
      .post(path, {
        stream: true,
        headers: { "content-type": "application/json", ...headersFor(context) },
        body: call.encode(body, "messages"),
      })
      .asResponse();
    return readMessagesStream(serverEvents((response as StreamedResponse).body), call.draft, context);
  });
};

function addressed(context: CallContext): { readonly path: string; readonly body: object } {
  const { card, route } = context;
  const body = messagesRequest(context);
  if (route.cloud?.vendor !== "google") return { path: "/v1/messages", body };
  return {
    path: `/publishers/anthropic/models/${encodeURIComponent(card.id).replace("%40", "@")}:streamRawPredict`,
    body: { ...body, model: undefined, anthropic_version: VERTEX_VERSION },
  };
}

/** Null removes a header that the SDK would send. */
function headersFor({ route, access: { secret } }: CallContext): Record<string, string | null> {
  if (route.cloud?.vendor === "google") return { "anthropic-version": null };
  const version = route.cloud?.vendor === "aws" && { "anthropic-version": BEDROCK_VERSION };
  if (!secret) return { ...version, authorization: null };
  if (secret.kind === "oauth") return { "anthropic-beta": "oauth-2025-04-20" };
  return route.keyHeader ? { ...version, authorization: null, [route.keyHeader]: secret.value } : { ...version };
}
