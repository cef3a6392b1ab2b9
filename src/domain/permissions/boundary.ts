import type { SandboxPolicy } from "../../ports/shell.js";
import { isInside, resolvePath } from "../paths.js";

/** Where the usual tools keep credentials, under the home folder. */
const CREDENTIAL_STORES = [
  ".ssh",
  ".aws",
  ".azure",
  ".gnupg",
  ".kube",
  ".docker",
  ".netrc",
  ".pgpass",
  ".pypirc",
  ".git-credentials",
  ".password-store",
  ".vault-token",
  ".terraform.d",
  ".cargo/credentials",
  ".cargo/credentials.toml",
  ".config/gcloud",
  ".config/gh",
  ".config/anthropic",
  ".config/git/credentials",
  ".local/share/keyrings",
  ".local/share/opencode/auth.json",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".pi/agent/auth.json",
  "Library/Keychains",
];

export function credentialStores(home: string): string[] {
  return CREDENTIAL_STORES.map((store) => resolvePath(home, store));
}

export type Zone = "hidden" | "readable" | "writable";

/** The deepest rule that covers a path decides, and the stricter of two equal ones. */
export function zoneOf(path: string, boundary: SandboxPolicy): Zone {
  let found: { zone: Zone; depth: number } = { zone: "readable", depth: -1 };
  for (const zone of ["hidden", "readable", "writable"] as const) {
    for (const root of boundary[zone]) {
      if (isInside(path, root) && root.length > found.depth) found = { zone, depth: root.length };
    }
  }
  return found.zone;
}

/** Changes nothing: no file of the user's, and nothing over the network. */
export function readOnly(boundary: SandboxPolicy): SandboxPolicy {
  return { ...boundary, writable: [], readable: [...boundary.readable, ...boundary.writable], network: false };
}
