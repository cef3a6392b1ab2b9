/** A 52-bit hash, as 11 letters and digits. It is not cryptographic. */
export function hashText(text: string): string {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let index = 0; index < text.length; index++) {
    high = Math.imul(high ^ text.charCodeAt(index), 0x01000193);
    low = Math.imul(low ^ (low >>> 15) ^ text.charCodeAt(index), 0x85ebca6b);
  }
  return ((high >>> 12) * 2 ** 32 + (low >>> 0)).toString(36).padStart(11, "0");
}
