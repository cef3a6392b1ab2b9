import { createHash } from "node:crypto";
import { startSite } from "../web/site.js";

/**
 * A streamable HTTP server with its own OAuth endpoints, whose refresh tokens work once. `replies` maps a path to a
 * function that rewrites its `[status, body]`, and `answer` serves the requests to `/mcp` that carry the right token.
 */
export async function startHostedServer({ open = false, expiresIn = 3600, replies = {}, answer = undefined } = {}) {
  const state = {
    accessToken: undefined,
    refreshToken: undefined,
    issued: 0,
    session: "first",
    calls: 0,
    isDown: false,
  };
  let challenge: string | null;

  const routes = {
    "/.well-known/oauth-protected-resource/mcp": () => [200, { resource: url, authorization_servers: [site.url] }],
    "/register": ({ body }) => [201, { ...JSON.parse(body), client_id: "client" }],
    "/token"({ body }) {
      if (state.isDown) return [503, {}];
      const form = new URLSearchParams(body);
      const proof = createHash("sha256").update(form.get("code_verifier") ?? "");
      const isValid = form.has("code")
        ? proof.digest("base64url") === challenge
        : form.get("refresh_token") === state.refreshToken;
      if (!isValid || form.get("resource") !== url) return [400, { error: "invalid_grant" }];
      state.issued++;
      state.accessToken = `dummy-access-token-${state.issued}`;
      state.refreshToken = `dummy-refresh-token-${state.issued}`;
      const tokens = { access_token: state.accessToken, refresh_token: state.refreshToken };
      return [200, { ...tokens, token_type: "Bearer", expires_in: state.issued === 1 ? expiresIn : 3600 }];
    },
    "/mcp"({ method: verb, headers, body }) {
      if (!open && headers.authorization !== `Bearer ${state.accessToken}`) return [401, {}];
      if (verb !== "POST") return [405, {}];
      const { id, method, params } = JSON.parse(body);
      if (method !== "initialize" && headers["mcp-session-id"] !== state.session) return [404, {}];
      if (method === "tools/call") state.calls++;
      const results = {
        initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "hosted", version: "1" } },
        "tools/list": { tools: [{ name: "act" }] },
        "tools/call": { content: [{ type: "text", text: "done" }] },
      };
      return id === undefined ? [202, {}] : [200, { jsonrpc: "2.0", id, result: results[method] }];
    },
  };

  const site = await startSite((request, response) => {
    const hasToken = request.headers.authorization === `Bearer ${state.accessToken}`;
    if (answer && hasToken && request.url === "/mcp") return answer(request, response);
    const usual = routes[request.url]?.(request) ?? [404, {}];
    const [status, body] = replies[request.url]?.(usual, site.url) ?? usual;
    const session = status === 200 && { "mcp-session-id": state.session };
    response
      .writeHead(status, { "content-type": "application/json", ...session })
      .end(typeof body === "string" ? body : JSON.stringify(body));
  });
  const url = `${site.url}/mcp`;

  /** Plays the user's browser: returns the address that it ends on. */
  function approve(address) {
    const query = new URL(address).searchParams;
    challenge = query.get("code_challenge");
    return `${query.get("redirect_uri")}?code=granted&state=${query.get("state")}`;
  }
  return { url, state, requests: site.requests, approve };
}
