// What an error from `pg` means. Its code is an SQLSTATE or a system error's name.
import { messageOf } from "../../../../domain/result.js";
import { errorCode } from "../../../base/files/file-failures.js";

const UNREACHABLE = /^(08|57P0[1-3]|E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN|NOTFOUND|NOENT))/;
/** Too many connections, a serialization failure, or a deadlock. */
const BUSY = /^(53300|40001|40P01)$/;
/** The driver gives no code for a connection that ends or stays silent. */
const BROKEN = /^(Connection terminated|Query read timeout|timeout exceeded|timeout expired)/;

const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/^28/, "check the user and the password"],
  [/^3D000$/, "create the database, or name another"],
  [/^3F000$/, "create a schema that is on the user's search_path"],
  [/^42501$/, "grant the user that right, or connect as the tables' owner"],
  [/^(42P07|42703)$/, "if another program's table has that name, choose another tablePrefix"],
  [/^25006$/, "connect to the primary server"],
  [/^53100$/, "free some space on the database server"],
  [/^53300$/, "share one pool between stores, or raise max_connections"],
];

const codeOf = (thrown: unknown) => errorCode(thrown) ?? "";

export function isTransient(thrown: unknown): boolean {
  return isUnreachable(thrown) || BUSY.test(codeOf(thrown));
}

/** The cause and the remedy. The driver's messages hold no password, and the URL is never added. */
export function explain(thrown: unknown): string {
  // A host with several addresses fails with a code and no message.
  const cause = messageOf(thrown) || codeOf(thrown);
  if (isUnreachable(thrown)) return `Postgres can't be reached (${cause}); check that it runs, and its host and port`;
  const remedy = REMEDIES.find(([codes]) => codes.test(codeOf(thrown)))?.[1];
  return remedy ? `Postgres says: ${cause}; ${remedy}` : cause;
}

function isUnreachable(thrown: unknown): boolean {
  return UNREACHABLE.test(codeOf(thrown)) || BROKEN.test(messageOf(thrown));
}
