import { imagesOf } from "../../domain/conversation/images.js";
import { longestSide } from "../../domain/files/image.js";
import { parseJson } from "../../domain/json.js";
import { messageOf } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import type { ImageBlock, Message } from "../../ports/message.js";
import type { ModelCard, ModelFailure, ModelRequest } from "../../ports/model.js";
import { isTransientNetworkFault, isTransientStatus } from "../base/http/transient.js";
import type { Authorization } from "./authorization.js";
import { signInTo } from "./credentials.js";
import type { ProviderRow } from "./providers.js";
import { waitIn } from "./refusal-facts.js";

const NO_VISION =
  /not support\w*[^.]{0,20}(image|vision|multimodal)|(image|vision)[^.]{0,30}(not|only) supported|not a multimodal/i;
const MAX_SIDE = /(\d+)(?: ?x ?\d+)? ?(?:pixels|px)\b/i;
const MAX_MEGABYTES = /([\d.]+) ?Mi?B\b/i;
const MAX_COUNT =
  /(?:at most|up to|maximum of|limit of|more than) (\d+) image|too many images.*?(?:limit|maximum|max|>)\D{0,20}(\d+)/i;
const POSITION = /\b(?:messages|input|contents)(?:\.\w+|\[\d+\])+/;

interface FailedCall {
  readonly card: ModelCard;
  readonly route: ProviderRow;
  readonly access: Authorization;
  readonly request: ModelRequest;
}

/** An error that the provider sent. One from inside a stream has no status. */
export interface Refusal {
  readonly status?: number;
  readonly headers?: { get(name: string): string | null };
  readonly body: string;
}

/** Anthropic's, OpenAI's and AWS's. */
const REQUEST_ID_HEADERS = ["request-id", "x-request-id", "x-amzn-requestid"];
const QUOTA =
  /insufficient[_ ](quota|balance)|billing_error|spend_limit|credit balance|exceeded_current_quota|usage_limit_exceeded|user_not_eligible/i;
const RATE_LIMIT = /rate[_ ]limit|too many requests|throttl|resource_exhausted/i;
/** A request larger than the per-minute token limit never fits, so a retry can't help. */
const OVER_ALLOWANCE = /request too large for/i;
const OVERFLOW = [
  /(prompt|input|conversation|messages?) (is |are |was )?too (long|large)/i,
  /(max(imum)?|model'?s?) (allowed )?(context|prompt|input|model|sequence) (length|window|size)/i,
  /(exceed|overflow|(long|great|larg)er than|not fit|n't fit|too (long|large) for)[^.]{0,60}context(?! (cancel|deadline))/i,
  /context[_ ](length|window|size|limit)[^.]{0,30}(exceed|full|reached)|context[^.]{0,30}overflow/i,
  /token limit exceeded|exceeded model token limit|(input|prompt) token count|too many (input )?tokens/i,
  /range of input length|reduce the length of the|prompt exceeds max|configured context size|`inputs` tokens/i,
];
const STALE_THINKING =
  /bound to a different conversation|invalid `?signature|blocks[^"]* cannot be modified|cannot be `thinking`|thought[_ ]?signature|encrypted[_ ]content|required (following|'reasoning') item/i;
const MEDIA = /\b(images?|image_url|multimodal|vision)\b/i;
/** The server couldn't parse the model's tool call. A retry may produce a valid one. */
const UNPARSABLE_CALL = /tool_use_failed|output_parse_failed|error parsing tool call/i;
const BAD_REQUEST = /invalid_(request|prompt|argument)|authentication_error|permission_error|not_found/i;

/** `request` is the body that was refused. */
export function classify(refusal: Refusal, context: FailedCall, request?: Buffer): ModelFailure {
  const { route, card } = context;
  const error = errorIn(refusal.body);
  const status = httpStatus(error.code, refusal.status) ?? refusal.status;
  const kind = kindOf(status, refusal.body, context.request.messages);
  const advice: Readonly<Record<number, string>> = {
    200: "That is no event stream, so check the base URL",
    404: `Check the model id "${card.id}" and the base URL`,
    407: "That is your proxy, so put its user and password in HTTPS_PROXY or HTTP_PROXY",
  };
  const cause = { ...(error.name && { code: tidy(error.name, context) }), message: tidy(error.message, context) };
  const said = `${route.name} ${status ? `answered ${status}` : "failed"}: ${cause.message || "no details"}`;
  const sentence = `${said.replace(/\.$/, "")}.`;
  const hint = status && kind === "fatal" && advice[status];
  const retryAfterMs = kind === "transient" ? requestedWait(refusal) : undefined;
  const images = kind === "media" ? refusedImages(error.message, context.request.messages, request) : [];
  const requestId = REQUEST_ID_HEADERS.map((name) => refusal.headers?.get(name)).find(Boolean);
  return {
    kind,
    message: hint ? `${sentence} ${hint}` : said,
    cause,
    ...(status !== undefined && { status }),
    ...(requestId && { requestId: oneLine(requestId, 200) }),
    ...(status === 401 && { code: "auth", message: sentence, remedy: signInTo(route) }),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(images.length > 0 && { images }),
  };
}

export function classifyThrown(thrown: unknown, context: FailedCall): ModelFailure {
  const reason = tidy(messageOf(thrown), context);
  const cause = reason === "aborted" ? "the connection broke during the reply" : reason;
  const code = /\bE[A-Z_]{3,}\b/.exec(reason)?.[0];
  return {
    kind: isTransientNetworkFault(cause) ? "transient" : "fatal",
    message: `${context.route.name}: ${cause}`,
    cause: { ...(code && { code }), message: reason },
  };
}

/** A model's decision not to answer. */
export function declined({ card }: FailedCall, reason: string): ModelFailure {
  const message = `${card.id} declined to answer (${reason}). Rephrase, or try another model`;
  return { kind: "fatal", code: "refusal", message };
}

/** The order matters: a rate limit error may mention tokens, and an exhausted quota looks like a rate limit. */
function kindOf(status: number | undefined, body: string, messages: readonly Message[]): ModelFailure["kind"] {
  if (status === 401 || status === 402 || status === 403 || QUOTA.test(body)) return "fatal";
  if (OVER_ALLOWANCE.test(body)) return "overflow";
  if (status === 429 || RATE_LIMIT.test(body) || waitIn(body) !== undefined) return "transient";
  if (OVERFLOW.some((wording) => wording.test(body))) return "overflow";
  if (status === 413 || body.includes("request_too_large")) return "too_large";
  if (STALE_THINKING.test(body)) return "stale_thinking";
  if (MEDIA.test(body) && imagesOf(messages).length > 0) return "media";
  if (UNPARSABLE_CALL.test(body)) return "transient";
  if (status === undefined) return BAD_REQUEST.test(body) ? "fatal" : "transient";
  return isTransientStatus(status) ? "transient" : "fatal";
}

/** Some providers put the real status in the body of a 200. */
function httpStatus(code: unknown, sent = 200): number | undefined {
  return sent === 200 && typeof code === "number" && code >= 400 && code < 600 ? code : undefined;
}

/** `name` is the provider's word for the kind of error, such as `rate_limit_error`. */
function errorIn(body: string): { readonly message: string; readonly code?: unknown; readonly name?: string } {
  try {
    const [parsed] = [JSON.parse(body)].flat();
    const error = parsed.error ?? parsed;
    const message = [error.metadata?.raw, error.message, error.detail, error].find((part) => typeof part === "string");
    const name = [error.code, error.type, error.status].find((part) => typeof part === "string");
    return { message: message ?? body, code: error.code, name };
  } catch {
    return { message: body };
  }
}

/** Cleans an error's text for display. Some providers quote the API key that they reject. */
function tidy(text: string, { access: { secret } }: FailedCall): string {
  return oneLine(secret && secret.value.length >= 8 ? text.replaceAll(secret.value, "[key]") : text, 600);
}

function requestedWait({ headers, body }: Refusal): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
    waitIn(body) ?? Number.NaN,
  ];
  return readings.find((milliseconds) => milliseconds >= 0);
}

/** The images that a refusal is about, by the limit or the place in the request that it names. Empty if it names none. */
function refusedImages(refusal: string, messages: readonly Message[], request: Buffer | undefined): ImageBlock[] {
  const images = imagesOf(messages);
  if (NO_VISION.test(refusal)) return images;
  const numberIn = (pattern: RegExp) => Number(pattern.exec(refusal)?.slice(1).find(Boolean) ?? Infinity);
  const candidates = [
    images.filter((image) => longestSide(image) > numberIn(MAX_SIDE)),
    images.filter(({ data }) => data.length > numberIn(MAX_MEGABYTES) * 2 ** 20),
    images.slice(0, Math.max(images.length - numberIn(MAX_COUNT), 0)),
  ];
  const overLimit = candidates.find((found) => found.length > 0);
  if (overLimit) return overLimit;
  const part = partAt(POSITION.exec(refusal)?.[0], request);
  return images.filter(({ data }) => part.includes(data));
}

/** The JSON at a path such as `messages.2.content[1]`. A segment that the request lacks names a union variant. */
function partAt(path: string | undefined, request: Buffer | undefined): string {
  if (!path || !request) return "";
  const steps = path.match(/\w+/g) ?? [];
  const part = steps.reduce((node, step) => Object(node)[step] ?? node, parseJson(request.toString()));
  return JSON.stringify(part);
}
