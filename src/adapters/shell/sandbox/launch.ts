import { fail, ok } from "../../../domain/result.js";
import { oneLine } from "../../../domain/text/clip.js";
import type { Result } from "../../../ports/result.js";
import { within } from "../../base/process/deadline.js";
import type { SupervisedProcess } from "../../base/process/supervisor.js";

const READY = "indusagi: confined";
const PATIENCE_MS = 20_000;

/** Runs first inside the sandbox, to tell the launcher's failures and remarks from the command's. */
export const ANNOUNCE = ["/bin/sh", "-c", `echo "${READY}" >&2; exec "$@" 2>&1`, "sh"] as const;

/** Waits for the announcement. Without one the command never ran, and the failure is what the launcher said. */
export async function awaitAnnouncement(launcher: SupervisedProcess): Promise<Result<SupervisedProcess>> {
  const { stderr } = launcher.child;
  let said = "";
  const heard = new Promise<void>((resolve) => {
    if (!stderr) return resolve();
    stderr.setEncoding("utf8").on("error", resolve).on("close", resolve);
    stderr.on("data", (text: string) => {
      said += text;
      if (said.includes(READY)) resolve();
    });
  });
  await within(PATIENCE_MS, heard);
  stderr?.destroy();
  if (said.includes(READY)) return ok(launcher);
  await launcher.stop();
  const exit = await launcher.exit;
  return fail(oneLine(said, 300) || ("error" in exit ? exit.error.message : `it ended with code ${exit.code}`));
}
