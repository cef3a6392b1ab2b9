import type { OpenFailure } from "../../ports/conversation.js";
import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";

const MATCHES_NAMED = 5;

/** An id is also a file name, so it can hold no slash and can't start with a dot. */
export function isId(id: string): boolean {
  return /^\w[\w.-]{0,127}$/.test(id);
}

export function checkNewId(id: string, exists: (id: string) => boolean): Result<void, OpenFailure> {
  if (!isId(id)) {
    const message = `${JSON.stringify(id)} can't be a conversation id: use up to 128 letters, digits, "_", "-" and "."`;
    return fail({ kind: "refused", message });
  }
  return exists(id) ? fail({ kind: "refused", message: `conversation ${id} already exists` }) : ok();
}

/** The one id that is `wanted`, or else starts with it. */
export function matchId(wanted: string, ids: readonly string[]): Result<string, OpenFailure> {
  if (ids.includes(wanted)) return ok(wanted);
  const matches = wanted === "" ? [] : ids.filter((id) => id.startsWith(wanted));
  if (matches[0] === undefined) return fail(noSuchId(wanted));
  if (matches.length === 1) return ok(matches[0]);
  const named = matches.slice(0, MATCHES_NAMED).join(", ");
  const message = `${matches.length} conversations start with ${wanted} (such as ${named}); give more of the id`;
  return fail({ kind: "refused", message });
}

export function noSuchId(id: string): OpenFailure {
  return { kind: "missing", message: `no conversation has the id ${JSON.stringify(id)}` };
}

export function noneInFolder(folder: string): OpenFailure {
  return { kind: "missing", message: `no conversation is saved for ${folder}` };
}
