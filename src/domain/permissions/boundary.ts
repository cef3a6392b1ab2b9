import type { SandboxPolicy } from "../../ports/shell.js";
import { isInside } from "../paths.js";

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
