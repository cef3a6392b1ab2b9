import { existsSync } from "node:fs";
import { extname } from "node:path";

/** A free name beside `path`, such as `chat.2027-01-31T09-30-00.json`. The caller holds the file's lock. */
export function archivePathFor(path: string): string {
  const extension = extname(path);
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  const stem = `${path.slice(0, path.length - extension.length)}.${time}`;
  let archive = stem + extension;
  for (let copy = 2; existsSync(archive); copy++) archive = `${stem}-${copy}${extension}`;
  return archive;
}
