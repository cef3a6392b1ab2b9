import type { Environment } from "../../ports/io.js";

/** The value of the first variable that is not blank. */
export function firstSet(env: Environment, names: readonly string[]): string | undefined {
  return names.map((name) => env[name]?.trim()).find(Boolean);
}

export function awsRegion(env: Environment): string | undefined {
  return firstSet(env, ["AWS_REGION", "AWS_DEFAULT_REGION"]);
}

export function vertexLocation(env: Environment): string {
  return firstSet(env, ["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION"]) ?? "global";
}
