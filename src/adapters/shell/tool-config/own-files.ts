import { lstatSync, mkdirSync, readdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { foldersDown } from "../../../domain/paths.js";
import { writeAtomicSync } from "../../base/files/atomic-write.js";
import { tryOr } from "../../base/files/file-failures.js";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../../base/files/private-files.js";
import { readTextFile } from "../../base/files/text-file.js";

/** Makes files under one of the sandbox's folders. A command may have planted links there, so none is followed. */
export class OwnFiles {
  constructor(readonly root: string) {}

  /** Returns the file's path. A failure leaves the tool with its defaults. */
  write(name: string, content: string, mode = PRIVATE_FILE): string {
    const path = join(this.root, name);
    if (textOf(path) !== content) this.#replace(path, (draft) => writeFileSync(draft, content, { flag: "wx", mode }));
    return path;
  }

  /** Does nothing if the name is taken, so that a command's own changes last. */
  add(name: string, content: string): void {
    if (!exists(join(this.root, name))) this.write(name, content);
  }

  /** Does nothing if the target is missing, or the name is taken. */
  link(name: string, target: string): void {
    const path = join(this.root, name);
    if (exists(target) && !exists(path)) this.relink(name, target);
  }

  relink(name: string, target: string): void {
    this.#replace(join(this.root, name), (draft) => symlinkSync(target, draft));
  }

  /** Links to each entry of a folder, so that a tool finds them all and can add its own. */
  linkEntries(name: string, folder: string): void {
    if (!exists(folder)) return;
    for (const entry of tryOr([], () => readdirSync(folder))) this.link(join(name, entry), join(folder, entry));
  }

  #replace(path: string, create: (draft: string) => void): void {
    tryOr(undefined, () => {
      for (const folder of foldersDown(this.root, dirname(path))) {
        if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
        if (exists(folder)) unlinkSync(folder);
        mkdirSync(folder, { mode: PRIVATE_FOLDER });
      }
      const draft = `${path}.${process.pid}.tmp`;
      writeAtomicSync(path, draft, () => create(draft));
    });
  }
}

function exists(path: string): boolean {
  return tryOr(false, () => lstatSync(path, { throwIfNoEntry: false }) !== undefined);
}

/** Undefined if the file can't be read. */
export function textOf(path: string): string | undefined {
  const text = exists(path) ? readTextFile(path) : undefined;
  return text?.ok ? text.value : undefined;
}
