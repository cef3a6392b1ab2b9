// The lead's sandbox settings that narrow, on their way to a machine where the project and the home folder lie elsewhere.
import type { TaskJob } from "../../../ports/executor.js";
import type { SandboxSettings } from "../../../ports/settings.js";
import type { SandboxPolicy } from "../../../ports/shell.js";
import { displayPath, isInside, resolvePath } from "../../paths.js";
import { type RulePlace, ruleAgainst, ruleBookOf } from "../../permissions/rule-book.js";

interface Place {
  readonly project: string;
  readonly home?: string;
}

export function limitsToSend(
  { hide = [], network, isolated }: SandboxSettings & Pick<SandboxPolicy, "isolated">,
  { project, home }: Place,
): TaskJob["sandbox"] {
  const portable = (path: string) => {
    if (isInside(path, project)) return `./${displayPath(path, project)}`;
    return home !== undefined && isInside(path, home) ? `~/${displayPath(path, home)}` : path;
  };
  return { hide: hide.map(portable), ...(network === false && { network }), ...(isolated && { isolated }) };
}

/** A path that the lead hides stays hidden even if this machine's settings open it. */
export function withLeadsLimits(
  boundary: Partial<SandboxPolicy>,
  { hide = [], network, isolated }: TaskJob["sandbox"] = {},
  { project, home }: Place,
): Partial<SandboxPolicy> {
  const hidden = hide.flatMap((path) => {
    if (!path.startsWith("~/")) return resolvePath(project, path);
    return home === undefined ? [] : resolvePath(home, `.${path.slice("~".length)}`);
  });
  // What this machine opens inside its hidden folders, such as every task's long output, is not for an isolated lead.
  const isMachines = (path: string) => isolated && boundary.hidden?.some((folder) => isInside(path, folder));
  const isShown = (path: string) => !hidden.includes(path) && !isMachines(path);
  return {
    ...boundary,
    writable: boundary.writable?.filter(isShown),
    readable: boundary.readable?.filter(isShown),
    hidden: [...(boundary.hidden ?? []), ...hidden],
    ...(network === false && { network }),
    ...(isolated && { isolated }),
  };
}

/** Picks the project's files, by their relative paths, that these rules or hidden paths keep from being read. */
export function unreadableFiles(rules: readonly string[], hidden: readonly string[], place: RulePlace) {
  const { deny } = ruleBookOf({ deny: rules }, [place]);
  const inProject = hidden.filter((path) => isInside(path, place.project));
  return (relative: string): boolean => {
    const path = resolvePath(place.project, relative);
    const isRuled = ruleAgainst(deny, { access: { kind: "read", path }, paths: [path], place }) !== undefined;
    return isRuled || inProject.some((folder) => isInside(path, folder));
  };
}
