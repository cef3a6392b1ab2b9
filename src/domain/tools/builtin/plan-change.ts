import { findExcerpt } from "../../files/excerpt.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { ok } from "../../result.js";
import { isEnvFile } from "../../secrets/env-file.js";
import { MASK } from "../../secrets/masked-text.js";
import { keepingSecrets } from "./keep-secrets.js";
import type { Change, Planner } from "./planned-change.js";

/** A change's planner as the tools run it on the file at a real path. */
export function planChange({ planner, quotes }: Change, path: string, mask: SecretMask): Planner {
  const masked = keepingSecrets(planner, path, mask);
  const needsWholeFile = !quotes || quotes.some((quote) => quote.includes(MASK)) || isEnvFile(path);
  return needsWholeFile ? masked : inExcerpt(masked, quotes, mask);
}

/**
 * Plans a change to a large file on only the lines around its quotes, since planning makes several copies of its text. A
 * plan that fails is made again on the whole file, so that its advice names the right lines.
 */
function inExcerpt(planner: Planner, quotes: readonly string[], mask: SecretMask): Planner {
  return (current, known) => {
    if (!current) return planner(current, known);
    const { bytes, digest } = current;
    const excerpt = findExcerpt(bytes, quotes, (text) => mask.learnKeys(text));
    if (!excerpt) return planner(current, known);
    const { start, end, linesAbove } = excerpt;
    const planned = planner({ bytes: bytes.subarray(start, end), digest }, known);
    if (!planned.ok) return planner(current, known);

    const middle = planned.value.bytes;
    const whole = new Uint8Array(start + middle.length + bytes.length - end);
    whole.set(bytes.subarray(0, start));
    whole.set(middle, start);
    whole.set(bytes.subarray(end), start + middle.length);
    return ok({ ...planned.value, bytes: whole, linesAbove });
  };
}
