/** Network faults that time will not heal. */
const MISCONFIGURED = /certificate|wrong version number|_PROXY must be|redirected|legal HTTP header/i;

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 409 || status === 429 || (status >= 500 && status !== 501);
}

export function isTransientNetworkFault(message: string): boolean {
  return !MISCONFIGURED.test(message);
}
