import { isUtf8 } from "node:buffer";
import { constants } from "node:fs";
import { type Change, type FileState, isFolder } from "../../../domain/undo/change.js";
import type { Environment } from "../../../ports/io.js";
import type { TreeId } from "../../../ports/snapshots.js";
import { writeInPlace } from "../../base/files/private-files.js";
import { encodePath, isSafePath, splitRecords } from "./file-names.js";
import { looseDiff, TREE_MODE, type TreeItem } from "./loose-trees.js";
import { layOutRepository, type Repository } from "./repository.js";

export const GITLINK_MODE = 0o160000;

export function isLink({ mode }: FileState): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

/** The mode as a tree stores it: a link, an executable or a plain file. */
export function gitMode(state: FileState): number {
  if (isLink(state)) return 0o120000;
  return state.mode & constants.S_IXUSR ? 0o100755 : 0o100644;
}

/** Whether a path holds what a tree says it does. */
export function matchesEntry(found: FileState | null, entry: FileState | null): boolean {
  return found && entry ? found.blob === entry.blob && gitMode(found) === entry.mode : found === entry;
}

export function writeTreeObject(repository: Repository, items: readonly TreeItem[]): TreeId {
  const rows = items.map(({ name, mode, id }) => {
    const bytes = /[^ -~]/.test(name) ? encodePath(name).toString("latin1") : name;
    // Git orders names by their bytes, a folder's as if it ended in a slash.
    return { order: mode === TREE_MODE ? `${bytes}/` : bytes, head: `${mode.toString(8)} ${bytes}\0`, id };
  });
  rows.sort((one, other) => (one.order < other.order ? -1 : 1));
  const object = Buffer.alloc(rows.reduce((size, { head }) => size + head.length + 20, 0));
  let offset = 0;
  for (const { head, id } of rows) {
    offset += object.write(head, offset, "latin1");
    offset += object.write(id, offset, "hex");
  }
  return repository.write("tree", object);
}

/** The tree of these files, whose blobs are already stored. As in git, a folder exists only through its files. */
export function writeTree(repository: Repository, files: ReadonlyMap<string, FileState>): TreeId {
  // Only paths are held meanwhile, and items are made a folder at a time, which spares a large project's memory.
  const folders = new Map<string, string[]>([["", []]]);
  const add = (path: string) => {
    const folder = path.slice(0, Math.max(path.lastIndexOf("/"), 0));
    if (!folders.has(folder)) {
      add(folder);
      folders.set(folder, []);
    }
    folders.get(folder)?.push(path);
  };
  for (const [path, state] of files) if (!isFolder(state)) add(path);

  const itemAt = (path: string): TreeItem => {
    const [name, state] = [path.slice(path.lastIndexOf("/") + 1), files.get(path)];
    if (state && !isFolder(state)) return { name, mode: gitMode(state), id: state.blob };
    return { name, mode: TREE_MODE, id: write(path) };
  };
  const write = (folder: string): TreeId => writeTreeObject(repository, (folders.get(folder) ?? []).map(itemAt));
  return write("");
}

export async function diffTrees(
  repository: Repository,
  from: TreeId,
  to: TreeId,
  env?: Environment,
): Promise<Change[]> {
  const changes = looseDiff(repository, from, to) ?? (await diffByGit(repository, from, to, env));
  const unsafe = changes.find(({ path }) => !isSafePath(path));
  if (unsafe) throw new Error(`the path ${JSON.stringify(unsafe.path)} is unsafe`);
  return changes;
}

async function diffByGit(repository: Repository, from: TreeId, to: TreeId, env?: Environment): Promise<Change[]> {
  const records = splitRecords(await repository.git(["diff-tree", "-r", "-z", "--no-renames", from, to], { env }));
  const changes: Change[] = [];
  for (let index = 0; index < records.length; index += 2) {
    const [modes = "", path = ""] = records.slice(index, index + 2);
    const [oldMode, newMode, oldBlob, newBlob] = modes.slice(1).split(" ");
    changes.push({ path, before: entryOf(oldMode, oldBlob), after: entryOf(newMode, newBlob) });
  }
  return changes;
}

/** The path of every file of a tree. */
export async function pathsIn(repository: Repository, tree: TreeId): Promise<Set<string>> {
  return new Set(splitRecords(await repository.git(["ls-tree", "-r", "-z", "--name-only", tree])));
}

function entryOf(mode = "", blob = ""): FileState | null {
  return mode === "000000" ? null : { mode: Number.parseInt(mode, 8), blob };
}

/** A patch that is valid UTF-8. If any file's text isn't, every file goes in as binary. */
export async function patchBetween(repository: Repository, from: TreeId, to: TreeId): Promise<string> {
  const args = ["diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", from, to];
  const patch = await repository.git(args);
  if (isUtf8(patch)) return patch.toString();
  return repository.withScratch(async (gitDir) => {
    layOutRepository(gitDir, "");
    writeInPlace(`${gitDir}/info/attributes`, "* -diff\n");
    const env = { GIT_DIR: gitDir, GIT_OBJECT_DIRECTORY: repository.objects };
    return (await repository.git(args, { env })).toString();
  });
}

export interface IndexEntry extends FileState {
  readonly path: string;
}

/** Reads the output of `git ls-files -z --stage`. */
export function parseStaged(output: Buffer): IndexEntry[] {
  return splitRecords(output).map((row) => {
    const [mode = "", blob = ""] = row.split(" ", 2);
    return { path: row.slice(row.indexOf("\t") + 1), mode: Number.parseInt(mode, 8), blob };
  });
}
