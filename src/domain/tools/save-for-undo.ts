import type { Access, Grant } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { ChangeEnded } from "../../ports/undo.js";
import type { Gate } from "../permissions/gate.js";
import { pathsToLock } from "../permissions/locked-paths.js";
import { ok } from "../result.js";
import type { Run } from "../run/run.js";

interface SavedCall {
  /** The grant to run it with. */
  readonly grant: Grant;
  readonly ended?: ChangeEnded | undefined;
}

/**
 * Saves what a permitted call may change. If a command would destroy something that can't be saved, the user is asked
 * first, and a command that doesn't say what it writes finds such files read-only. A failure is the refusal, worded for
 * the model.
 */
export async function saveForUndo(access: Access, grant: Grant, run: Run, gate: Gate): Promise<Result<SavedCall>> {
  if (access.kind === "none") return ok({ grant });
  // With the last command's limits, it shares that command's sandbox, and sees its jobs.
  if (grant.onlyReads) return ok({ grant: withLocked(grant, run.lockedForUndo) });
  if (access.kind === "write") return ok({ grant, ended: await run.changing({ path: grant.path }) });
  const command = access.kind === "command" ? run.masked(access.command) : undefined;
  const ended = await run.changing({ command });
  const unsaved = ended && (await run.recorder?.unsaved?.());
  if (!unsaved) return ok({ grant, ended });
  const failure = run.goesOnWithoutUndo ? undefined : unsaved.failure;
  const { question, exposed = [] } = await gate.riskOfLoss(access, { ...unsaved, failure });
  // On a full disk every file is unsaved, and the user is asked about that instead.
  run.lockedForUndo = unsaved.failure ? [] : exposed;
  const locked = withLocked(grant, run.lockedForUndo);
  if (!question) return ok({ grant: locked, ended });
  // What the user changes while deciding isn't the command's work.
  await ended();
  const approved = await gate.ask(question, access, grant.path, run.signal);
  if (!approved.ok) return approved;
  run.goesOnWithoutUndo ||= failure !== undefined;
  return ok({ grant: locked, ended: await run.changing({ command }) });
}

function withLocked(grant: Grant, files: readonly string[]): Grant {
  const { confinement } = grant;
  if (!confinement || files.length === 0) return grant;
  const locked = pathsToLock(files, confinement);
  return { ...grant, locked, confinement: { ...confinement, readable: [...confinement.readable, ...locked] } };
}
