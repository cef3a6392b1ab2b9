import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import { causeWithPath } from "../base/files/file-failures.js";

/** Git and the file system fail by throwing. At a port, that becomes a value that says what couldn't be done. */
export async function attempt<T>(goal: string, act: () => Promise<T>): Promise<Result<T>> {
  try {
    return ok(await act());
  } catch (thrown) {
    return fail(`Can't ${goal}: ${causeWithPath(thrown)}.`);
  }
}
