import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { tryOr } from "../base/files/file-failures.js";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../base/files/private-files.js";

/** Synchronous, since the process may be about to end. Returns the file, if it could be written. */
export function writeCrashLog(folder: string, mask: SecretMask, error: unknown, version: string): string | undefined {
  const now = new Date().toISOString();
  const path = join(folder, `crash-${now.replaceAll(":", "-")}-${process.pid}.log`);
  const trace = (error as Error | undefined)?.stack ?? String(error);
  return tryOr(undefined, () => {
    mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
    const heading = `indusagi ${version}, Node ${process.versions.node}, ${process.platform}, ${now}`;
    writeFileSync(path, mask.apply(`${heading}\n${trace}\n`), { mode: PRIVATE_FILE });
    return path;
  });
}
