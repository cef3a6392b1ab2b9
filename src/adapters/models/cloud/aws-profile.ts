import { join } from "node:path";
import { fromIni } from "@aws-sdk/credential-provider-ini";
import type { Environment } from "../../../ports/io.js";
import type { Fetch } from "../../base/http/fetch.js";

export interface AwsKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

interface AwsRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Record<string, string>;
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
}

/** The keys of AWS_PROFILE, which may be stored, or come from a role, single sign-on or a program. */
export function profileKeys(env: Environment, region: string, fetch: Fetch): () => Promise<AwsKeys> {
  // Roles and single sign-on call AWS, and must pass the user's proxy like all other traffic.
  async function handle({ method, protocol, hostname, port, path, query, headers, body }: AwsRequest) {
    const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
    url.search = new URLSearchParams(query).toString().replaceAll("+", "%20");
    const response = await fetch(url, { method, headers, body });
    const answer = Buffer.from(await response.arrayBuffer());
    return { response: { statusCode: response.status, headers: Object.fromEntries(response.headers), body: answer } };
  }

  const inHome = (name: string) => env.HOME && join(env.HOME, ".aws", name);
  return fromIni({
    profile: env.AWS_PROFILE,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || inHome("credentials"),
    configFilepath: env.AWS_CONFIG_FILE || inHome("config"),
    // Single sign-on has a region of its own, which a region in `clientConfig` would override.
    parentClientConfig: { region },
    clientConfig: { requestHandler: { handle } },
  });
}
