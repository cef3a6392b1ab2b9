import type { ConfigEntry } from "./config-file.js";
import { percentDecoded } from "./ssh-request.js";

const PUSH_TARGET = /^(?:remote\..+\.(?:push)?url|remote\.pushdefault|branch\..+\.(?:push)?remote)$/;
const FILE_URL = /^file:\/\/[^/]*/;
/** A colon before the first slash makes a URL of it. */
const NOT_A_PATH = /^[^/]*:/;

/** The paths at which a push could find a repository on this machine, whose hooks it then runs. */
export function localRemotes(settings: readonly ConfigEntry[]): string[] {
  const keys = new Set(settings.map(({ key }) => key));
  const targets = settings.flatMap(({ key, value }) => (PUSH_TARGET.test(key) && value) || []);
  return [...new Set(targets)]
    .filter((target) => target !== "." && !keys.has(`remote.${target}.url`))
    .map((target) => (FILE_URL.test(target) ? percentDecoded(target.replace(FILE_URL, "")) : target))
    .filter((target) => !NOT_A_PATH.test(target))
    .flatMap((path) => [path, `${path.replace(/\/+$/, "")}.git`]);
}
