/** A test keeps this equal to the package's. */
const VERSION = "0.1.0";

export function resolveVersion(): string {
  return VERSION;
}
