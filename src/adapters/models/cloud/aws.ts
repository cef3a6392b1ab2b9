import { Hash } from "@smithy/hash-node";
import { SignatureV4 } from "@smithy/signature-v4";
import { messageOf, ok } from "../../../domain/result.js";
import type { Environment } from "../../../ports/io.js";
import type { Fetch } from "../../base/http/fetch.js";
import { type Authorization, type CloudSignIn, fatal } from "../authorization.js";
import { awsRegion, firstSet } from "../environment.js";
import type { AwsKeys } from "./aws-profile.js";

/** Signs with the keys in the environment, or else with those of AWS_PROFILE. It searches nowhere else. */
export function createSignIn(env: Environment, fetch: Fetch, onSecret: (value: string) => void): CloudSignIn {
  const region = awsRegion(env) ?? "us-east-1";
  let profileKeys: (() => Promise<AwsKeys>) | undefined;

  async function currentKeys(): Promise<AwsKeys> {
    const accessKeyId = firstSet(env, ["AWS_ACCESS_KEY_ID"]);
    if (!accessKeyId) {
      profileKeys ??= (await import("./aws-profile.js")).profileKeys(env, region, fetch);
      return profileKeys();
    }
    const secretAccessKey = firstSet(env, ["AWS_SECRET_ACCESS_KEY"]);
    if (!secretAccessKey) throw new Error("AWS_ACCESS_KEY_ID needs AWS_SECRET_ACCESS_KEY beside it");
    return { accessKeyId, secretAccessKey, sessionToken: firstSet(env, ["AWS_SESSION_TOKEN"]) };
  }

  return async (baseUrl) => {
    try {
      const credentials = await currentKeys();
      onSecret(credentials.secretAccessKey);
      if (credentials.sessionToken) onSecret(credentials.sessionToken);
      const sha256 = Hash.bind(null, "sha256");
      const service = baseUrl.includes("bedrock-runtime") ? "bedrock" : "bedrock-mantle";
      const signer = new SignatureV4({ service, region, credentials, sha256 });
      return ok<Authorization>({
        baseUrl,
        async sign({ protocol, hostname, host, pathname }, headers, body) {
          const request = { method: "POST", protocol, hostname, path: pathname, headers: { ...headers, host }, body };
          return (await signer.sign(request)).headers;
        },
      });
    } catch (thrown) {
      return fatal(`could not sign in to AWS: ${messageOf(thrown)}`);
    }
  };
}
