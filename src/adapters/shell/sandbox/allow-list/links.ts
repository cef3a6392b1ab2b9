import { lstatSync, readlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Rule } from "../rules.js";

const MAX_LINKS = 40;

/** A rule for each link on the way to a path that exists, so that it can be reached under that name too. */
export function linksTo(path: string): Rule[] {
  const links: Rule[] = [];
  const rest = path.split("/");
  let real = "/";
  for (let name = rest.shift(); name !== undefined && links.length < MAX_LINKS; name = rest.shift()) {
    const next = join(real, name);
    if (!lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      real = next;
      continue;
    }
    const linkTo = readlinkSync(next);
    links.push({ path: next, access: "read", origin: "default", linkTo });
    if (isAbsolute(linkTo)) real = "/";
    rest.unshift(...linkTo.split("/"));
  }
  return links;
}
