import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { isObject, parseObject } from "../../domain/json.js";
import type { JsonObject } from "../../ports/message.js";
import { HandshakeClient } from "./handshake-client.js";
import { type ClientOptions, type HostedEndpoint, type ProtocolClient, STATELESS_REVISION } from "./protocol.js";
import { ServerProcess } from "./server-process.js";
import { SignInNeeded } from "./signed-in-fetch.js";

const UNSUPPORTED_REVISION = -32022;
/** How a server that has never heard of `initialize` may refuse it. */
const UNKNOWN_REQUEST_CODES: readonly unknown[] = [
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
];
/** How a server refuses a transport or a revision that it doesn't know. */
const UNKNOWN_REQUEST_STATUSES: readonly unknown[] = [400, 404, 405, 406, 415];

/** Connects a client, or throws. The caller keeps each client that it is given, to close it. */
type Connect = (client: ProtocolClient) => Promise<void>;

/**
 * Tries ways of speaking to a server until one connects. The handshake comes first, so a server that accepts it sees
 * no probe and never loads the second SDK. All the attempts share a local server's one process.
 */
export async function negotiate(target: ServerProcess | HostedEndpoint, options: ClientOptions, connect: Connect) {
  const isLocal = target instanceof ServerProcess;
  const handshake = (transport: Transport) => connect(new HandshakeClient(transport, options));
  const stateless = async () => {
    const { StatelessClient } = await import("./stateless-client.js");
    await connect(new StatelessClient(isLocal ? target.newTransport() : target, options));
  };

  try {
    await handshake(isLocal ? target.newTransport() : new StreamableHTTPClientTransport(target.url, target));
  } catch (refusal) {
    const { code, data } = rpcErrorOf(refusal);
    if (code === UNSUPPORTED_REVISION) {
      assertSharedRevision(data);
      return stateless();
    }
    const isUnknownToHost = refusal instanceof StreamableHTTPError && UNKNOWN_REQUEST_STATUSES.includes(refusal.code);
    if (!isUnknownToHost && !UNKNOWN_REQUEST_CODES.includes(code)) throw refusal;
    if (!isLocal && isUnknownToHost) {
      if (await handshake(new SSEClientTransport(target.url, target)).then(() => true, falseIfRefused)) return;
    }
    // This attempt is a guess, so the first error is the more useful one to report.
    await stateless().catch((error) => Promise.reject(error instanceof SignInNeeded ? error : refusal));
  }
}

/** Over HTTP the SDK gives the JSON-RPC error only as the end of its message. */
function rpcErrorOf(refusal: unknown): JsonObject {
  if (refusal instanceof McpError) return { code: refusal.code, data: refusal.data };
  if (!(refusal instanceof StreamableHTTPError)) return {};
  const error = parseObject(refusal.message.slice(refusal.message.indexOf("{")))?.error;
  return isObject(error) ? error : {};
}

function assertSharedRevision(data: unknown): void {
  const supported = isObject(data) && Array.isArray(data.supported) ? data.supported : [];
  if (supported.length === 0 || supported.includes(STATELESS_REVISION)) return;
  const cause = `it accepts only protocol revision ${supported.join(" or ")}`;
  throw new Error(`${cause}; update indusagi, or use a version of the server that speaks ${STATELESS_REVISION}`);
}

function falseIfRefused(error: unknown): false {
  if (error instanceof SseError && error.code !== undefined) return false;
  throw error;
}
