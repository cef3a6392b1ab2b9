import { decodeForEditing } from "../../files/encoding.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { ok } from "../../result.js";
import { countMasks, MASK } from "../../secrets/masked-text.js";
import type { Planner } from "./planned-change.js";

/**
 * Plans a change on the file as the model sees it, and then puts the secrets back. So an edit may quote a masked line,
 * and neither its diff nor its error shows a secret.
 */
export function keepingSecrets(planner: Planner, path: string, mask: SecretMask): Planner {
  return (current, known) => {
    const file = decodeForEditing(current?.bytes ?? new Uint8Array());
    if (!file.ok) return planner(current, known);
    const { text, encode } = file.value;
    const view = mask.view({ path, text });
    const shown = current && view.hasMasks ? { ...current, bytes: encode(view.text) } : current;

    const planned = planner(shown, known);
    if (!planned.ok) {
      // The model may be quoting a value that it wrote itself, and so knows.
      const direct = shown === current ? planned : planner(current, known);
      if (!direct.ok || countMasks(direct.value.after) > countMasks(text)) return planned;
      return ok({ ...direct.value, before: view.text, after: mask.view({ path, text: direct.value.after }).text });
    }
    // A move or a deletion passes the bytes on as they came.
    if (current && planned.value.bytes === shown?.bytes) return ok({ ...planned.value, bytes: current.bytes });
    if (!planned.value.after.includes(MASK)) return planned;
    const restored = view.restore(planned.value.after);
    return restored.ok ? ok({ ...planned.value, bytes: encode(restored.value) }) : restored;
  };
}
