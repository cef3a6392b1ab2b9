import type { Environment } from "../../../ports/io.js";

const LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0";

/** What to add to commands' environment, so that tools send everything but loopback through our proxy. */
export function proxyEnvironment(port: number, _env: Environment): Environment {
  const url = `http://127.0.0.1:${port}`;
  const variables = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: LOOPBACK };
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => [name, name.toLowerCase()].map((each) => [each, value])),
  );
}
