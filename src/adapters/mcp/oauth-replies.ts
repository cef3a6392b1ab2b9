import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { parseObject } from "../../domain/json.js";
import type { JsonObject } from "../../ports/message.js";
import { invalidFields } from "./error-message.js";

/** Defaults for fields that the SDK requires but a sign-in doesn't need, by the field that identifies the reply. */
const DEFAULTS: Record<string, JsonObject> = {
  access_token: { token_type: "Bearer" },
  client_id: { redirect_uris: [] },
  authorization_endpoint: {
    response_types_supported: ["code"],
    subject_types_supported: [],
    id_token_signing_alg_values_supported: [],
  },
};

/** Conversions to the standard form, by field. */
const REPAIRS = new Map<string, (value: unknown) => unknown>([
  ["expires_in", seconds],
  ["client_id_issued_at", seconds],
  ["client_secret_expires_at", seconds],
  ["scope", (value) => [value].flat().join(" ")],
]);

class NotJson extends Error {}

/**
 * A fetch for the SDK's OAuth requests, which puts metadata, registration and token replies into the strict form that
 * the SDK accepts. It throws a refusal itself, because the SDK drops its code and can't read a nonstandard one.
 */
export function withRepairedReplies(fetch: FetchLike): FetchLike {
  return async (target, init) => {
    const response = await fetch(target, init);
    const { ok, status } = response;
    const isPost = init?.method === "POST";
    // The SDK follows redirects, and tries the next address for metadata.
    if (!ok && (status < 400 || !isPost)) return response;

    const { origin, pathname } = new URL(target);
    const reply = parseObject(await response.text());
    if (!ok || (isPost && isRefusal(reply))) throw new Error(`${origin}${pathname} ${refusalOf(status, reply)}`);
    // The text isn't shown, since it may hold a token.
    if (!reply) throw new NotJson(`the reply of ${origin}${pathname} is not a JSON object`);
    return Response.json(repaired(reply));
  };
}

/** Whether the server answered with something that no sign-in could use. */
export function isUnusableReply(error: unknown): boolean {
  return error instanceof NotJson || invalidFields(error) !== undefined;
}

function repaired(reply: JsonObject): JsonObject {
  const entries = Object.entries(reply).filter(([, value]) => value !== null && value !== "");
  const defaults = Object.entries(DEFAULTS).flatMap(([mark, fields]) => (reply[mark] ? Object.entries(fields) : []));
  const repairs = entries.map(([field, value]) => {
    const repair = REPAIRS.get(field);
    const present = Array.isArray(value) ? value.filter((item) => item !== null) : value;
    return [field, repair ? repair(present) : present];
  });
  return Object.fromEntries([...defaults, ...repairs]);
}

/** Anything but a positive number means that no time is known. */
function seconds(value: unknown): number | undefined {
  return Number(value) > 0 && Number.isFinite(Number(value)) ? Number(value) : undefined;
}

/** Some servers refuse with status 200. */
function isRefusal(reply: JsonObject | undefined): boolean {
  return Boolean(reply?.error && !reply.access_token && !reply.client_id);
}

function refusalOf(status: number, reply: JsonObject | undefined): string {
  const reasons = [reply?.error, reply?.error_description ?? reply?.message].filter(Boolean);
  const texts = reasons.map((reason) => (typeof reason === "string" ? reason : JSON.stringify(reason)));
  return ["refused the request", ...(status >= 400 ? [`HTTP ${status}`] : []), ...texts].join(": ");
}
