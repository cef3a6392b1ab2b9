import { createHash } from "node:crypto";

/** What every provider accepts. */
const LEGAL_NAME = /^[A-Za-z_][\w-]{0,63}$/;
const HASH_LENGTH = 8;

/**
 * `<server>__<tool>` where that is legal and can be read only one way; otherwise a legal form that ends in a hash.
 * It depends on nothing else, so a name never moves to another tool when a list changes.
 */
export function toolName(server: string, tool: string): string {
  const plain = `${server}__${tool}`;
  if (LEGAL_NAME.test(plain) && plain.indexOf("__") === server.length) return plain;
  const hash = createHash("sha256")
    .update(JSON.stringify([server, tool]))
    .digest("hex");
  const legal = plain.replace(/[^\w-]/g, "_").replace(/^(?=[\d-])/, "_");
  return `${legal.slice(0, 63 - HASH_LENGTH)}_${hash.slice(0, HASH_LENGTH)}`;
}
