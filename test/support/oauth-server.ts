import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * A loopback authorization server that verifies PKCE, and accepts each code and refresh token once. It stops when the
 * test ends. `behaviour` can be changed at any time: `reply` and `claims` override fields of the token response and
 * the ID token, and `beforeReply` is awaited once a token request has arrived.
 */
export async function startOAuthServer(behaviour = {}) {
  const codes = new Map();
  const refreshTokens = new Map();
  const authorizations = [];
  const tokenRequests = [];
  const accessTokens = [];

  function authorize(query, response) {
    authorizations.push(query);
    if (query.response_type !== "code" || query.code_challenge_method !== "S256") return response.writeHead(400).end();
    const registers = query.client_id === "dynamic_agent_client";
    const clientId = registers ? `issued-${randomUUID()}` : query.client_id;
    const code = `code/${randomUUID()}`;
    codes.set(code, { ...query, client_id: clientId });
    const answer = new URLSearchParams({ code, state: query.state, ...(registers && { client_id: clientId }) });
    response.writeHead(302, { location: `${query.redirect_uri}?${answer}` }).end();
  }

  function redeem(fields) {
    const isRefresh = fields.grant_type === "refresh_token";
    const [issued, key] = isRefresh ? [refreshTokens, fields.refresh_token] : [codes, fields.code];
    const grant = issued.get(key);
    if (!isRefresh || behaviour.rotates !== false) issued.delete(key);
    if (!grant || grant.client_id !== fields.client_id || grant.resource !== fields.resource) return undefined;
    if (isRefresh) return grant;
    const challenge = createHash("sha256").update(String(fields.code_verifier)).digest("base64url");
    return challenge === grant.code_challenge && fields.redirect_uri === grant.redirect_uri ? grant : undefined;
  }

  function tokensFor(grant, withRefreshToken) {
    const claims = { iss: url, aud: grant.client_id, nonce: grant.nonce, exp: Date.now() / 1000 + 3600 };
    const payload = Buffer.from(JSON.stringify({ ...claims, ...behaviour.claims })).toString("base64url");
    const refreshToken = withRefreshToken ? `refresh-${randomUUID()}` : undefined;
    if (refreshToken) refreshTokens.set(refreshToken, grant);
    accessTokens.push(`access-${randomUUID()}`);
    return {
      access_token: accessTokens.at(-1),
      refresh_token: refreshToken,
      id_token: `e30.${payload}.`,
      expires_in: 3600,
      scope: grant.scope,
      ...behaviour.reply,
    };
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    if (pathname === "/authorize") return authorize(Object.fromEntries(searchParams), response);

    const body = await text(request);
    const isJson = request.headers["content-type"] === "application/json";
    const fields = isJson ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    tokenRequests.push({ fields, headers: request.headers });
    const grant = redeem(fields);
    await behaviour.beforeReply?.();
    const refusal = { error: "invalid_grant", error_description: `unknown: ${fields.refresh_token ?? fields.code}` };
    const reply = grant ? tokensFor(grant, Boolean(fields.code) || behaviour.rotates !== false) : refusal;
    response.writeHead(grant ? 200 : 400, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => void server.close().closeAllConnections());

  return {
    behaviour,
    authorizations,
    tokenRequests,
    accessTokens,
    /** For `providers.<id>.oauth` in the settings. */
    endpoints: { authorizeUrl: `${url}/authorize`, tokenUrl: `${url}/token` },
    revokeAll: () => refreshTokens.clear(),
    /** Plays the browser: finds this server's address in what was printed, and returns where it redirects to. */
    async approve(printed) {
      const address = printed.split(/\s+/).findLast((word) => word.startsWith(`${url}/authorize`));
      return (await fetch(address, { redirect: "manual" })).headers.get("location");
    },
  };
}
