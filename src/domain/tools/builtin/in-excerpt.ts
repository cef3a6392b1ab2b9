import { findExcerpt } from "../../files/excerpt.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { ok } from "../../result.js";
import { isEnvFile } from "../../secrets/env-file.js";
import { MASK } from "../../secrets/masked-text.js";
import type { Planner } from "./planned-change.js";

/**
 * Plans a change to a large file on only the lines around `quoted`, since planning makes several copies of its text. A
 * plan that fails is made again on the whole file, so that its advice names the right lines.
 */
export function inExcerpt(planner: Planner, quoted: string, path: string, mask: SecretMask): Planner {
  return (current, known) => {
    if (!current || quoted.includes(MASK) || isEnvFile(path)) return planner(current, known);
    const { bytes, digest } = current;
    const excerpt = findExcerpt(bytes, quoted, (text) => mask.learnKeys(text));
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
