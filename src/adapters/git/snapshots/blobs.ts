import { SMALL_FILE_BYTES } from "../../../domain/undo/coverage.js";
import { isAbsence } from "../../base/files/file-failures.js";
import { pathIn } from "./disk.js";
import type { Manifest } from "./manifest.js";
import { objectId } from "./object-ids.js";
import { ownContentOf } from "./own-access.js";
import type { Repository } from "./repository.js";
import { isDenial, type ScannedFile } from "./scanner.js";

/** Up to this many small files are stored without starting git. */
const IN_PROCESS_FILES = 150;

/** Stores these files' contents, and gives each one's blob. A file that is gone or can't be read has none. */
export async function storeBlobs(
  repository: Repository,
  root: string,
  files: readonly ScannedFile[],
  previous: Manifest,
): Promise<Map<string, string>> {
  const blobs = new Map<string, string>();
  function newContent({ path, stats }: ScannedFile) {
    const bytes = readIfPossible(pathIn(root, path), stats);
    if (!bytes) return undefined;
    const blob = objectId("blob", bytes);
    blobs.set(path, blob);
    return previous.entries.get(path)?.blob === blob ? undefined : { blob, bytes };
  }
  function* newContents(among: readonly ScannedFile[]): Generator<Buffer> {
    for (const file of among) {
      const content = newContent(file);
      if (content) yield content.bytes;
    }
  }
  const small = files.filter(({ stats }) => stats.size <= SMALL_FILE_BYTES);
  const isBulk = small.length > IN_PROCESS_FILES && repository.runner.has("git");
  if (isBulk) await repository.writeBlobs(newContents(small));
  const rest = isBulk ? files.filter(({ stats }) => stats.size > SMALL_FILE_BYTES) : files;
  for (const file of rest) {
    const content = newContent(file);
    if (content) await repository.writeBlob(content.blob, content.bytes);
  }
  return blobs;
}

function readIfPossible(path: string, stats: ScannedFile["stats"]): Buffer | undefined {
  try {
    return ownContentOf(path, stats);
  } catch (thrown) {
    if (isAbsence(thrown) || isDenial(thrown)) return undefined;
    throw thrown;
  }
}
