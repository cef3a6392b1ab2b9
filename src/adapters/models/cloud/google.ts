import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { GoogleAuth, type JWTInput } from "google-auth-library";
import { messageOf, ok } from "../../../domain/result.js";
import type { Environment } from "../../../ports/io.js";
import type { Fetch } from "../../base/http/fetch.js";
import { isTransientStatus } from "../../base/http/transient.js";
import { withWebResponses } from "../../base/http/web-fetch.js";
import { type Authorization, type CloudSignIn, fatal, transient } from "../authorization.js";
import { firstSet, vertexLocation } from "../environment.js";

const SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const REMEDY = "Set GOOGLE_APPLICATION_CREDENTIALS to a key file, or run `gcloud auth application-default login`";

/** Signs in with GOOGLE_APPLICATION_CREDENTIALS, or else with gcloud's own file. It searches nowhere else. */
export function createSignIn(env: Environment, fetch: Fetch, onSecret: (value: string) => void): CloudSignIn {
  const gcloudFolder = env.CLOUDSDK_CONFIG || join(env.HOME ?? "/", ".config", "gcloud");
  const path = env.GOOGLE_APPLICATION_CREDENTIALS || join(gcloudFolder, "application_default_credentials.json");
  let account: Awaited<ReturnType<typeof openAccount>> | undefined;

  async function openAccount() {
    const key: JWTInput = JSON.parse((await readFile(path, "utf8")).trim());
    // Our fetch finds the proxy. The library's own search would throw on a bare `host:port`.
    const transporterOptions = { fetchImplementation: withWebResponses(fetch), noProxy: [/./] };
    const client = new GoogleAuth({ scopes: SCOPE }).fromJSON(key, { transporterOptions });
    // A federated account exchanges its token through an inner client, which no option configures.
    const { stsCredential = {} } = client as { stsCredential?: object };
    Object.assign(stsCredential, { transporter: client.transporter });
    return { client, project: key.project_id ?? key.quota_project_id };
  }

  return async (baseUrl) => {
    try {
      account ??= await openAccount();
    } catch (thrown) {
      // A parser's message quotes the file, which holds a private key.
      const reason = thrown instanceof SyntaxError ? "it is not JSON" : messageOf(thrown);
      return fatal(`could not use the Google credentials in ${path}: ${reason}. ${REMEDY}`);
    }
    const project = firstSet(env, ["GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT"]) ?? account.project;
    if (!project) return fatal("Google Vertex needs a project. Set GOOGLE_CLOUD_PROJECT");
    try {
      const granted = Object.fromEntries(await account.client.getRequestHeaders());
      const value = granted.authorization?.replace("Bearer ", "") ?? "";
      onSecret(value);
      return ok<Authorization>({
        baseUrl: `${baseUrl}/projects/${encodeURIComponent(project)}/locations/${vertexLocation(env)}`,
        secret: { kind: "oauth", value },
        sign: async (_url, headers) => ({ ...headers, ...granted }),
      });
    } catch (thrown) {
      const message = `could not sign in to Google: ${messageOf(thrown)}`;
      const { status = 503 } = thrown as { status?: number };
      const isTransient = isTransientStatus(status) && thrown instanceof Error && "config" in thrown;
      return isTransient ? transient(message) : fatal(`${message}. ${REMEDY}`);
    }
  };
}
