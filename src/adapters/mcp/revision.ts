/** The first revision of the protocol without `initialize`, and the newest that we speak. */
export const STATELESS_REVISION = "2026-07-28";
