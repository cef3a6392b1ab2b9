import { realpathSync } from "node:fs";
import { isInside } from "../../../domain/paths.js";
import type { Snapshot } from "../../../domain/undo/snapshot.js";
import type { Unsaved } from "../../../ports/undo.js";
import { ifPresent, tryOr } from "../../base/files/file-failures.js";
import { pathIn, statOf } from "../snapshots/disk.js";
import { Manifest } from "../snapshots/manifest.js";
import { scan } from "../snapshots/scanner.js";
import { gitDirsOf } from "../snapshots/user-repository.js";
import type { UndoContext } from "./context.js";
import { isKeptBlob } from "./kept-files.js";
import { UndoScope } from "./undo-scope.js";

export interface ProjectScan extends Snapshot {
  readonly manifest: Manifest;
  readonly rebuilt: ReadonlySet<string>;
  /** The folders and the unreadable files that weren't saved. `unsavedFiles` has the rest. */
  readonly unsaved: Unsaved;
  /** The absolute paths and blobs of the unsaved files, largest first. */
  readonly unsavedFiles: ReadonlyMap<string, string>;
  readonly diskError: unknown;
}

/** What a scan needs of the one before it in the turn. */
export type PreviousScan = Omit<ProjectScan, "unsaved" | "unsavedFiles" | "diskError">;

/** Scans a project for undo. A turn's first scan starts from the last turn's, whichever process made it. */
export class ProjectScans {
  #cached: Manifest | undefined;

  constructor(private readonly context: UndoContext) {}

  async next(earlier: PreviousScan | undefined): Promise<ProjectScan> {
    const { context } = this;
    const { root, repository } = context;
    repository.open();
    const previous = earlier?.manifest ?? this.#stored();
    // A command can rewrite a `.git` file, so the places outside the project are settled before the first one runs.
    const gitDirs = earlier ? [...earlier.gitDirs] : outsideGitDirs(root);
    const outside = gitDirs.filter((path) => path.startsWith("/"));
    const topmost = outside.filter((path) => !outside.some((other) => other !== path && isInside(path, other)));
    const scope = new UndoScope(context, previous, earlier, gitDirs);
    const { manifest, unreadable } = await scan(root, previous, scope, [".", ...topmost]);
    const { rebuilt, overLimit, saved } = scope;
    const unsavedFiles = saved?.unsaved ?? new Map<string, string>();
    const unseen = [...overLimit, ...unreadable].map((path) => pathIn(root, path));
    const paths = unseen.map((path) => (isFolderAt(path) ? `${path}/` : path));
    const linked = linkedObjects(context, manifest, scope.gitDirs);
    const unsaved = { paths, linked, failure: saved?.isOutOfRoom ? "the profile's disk is nearly full" : undefined };
    const leftOut = new Set([...rebuilt, ...overLimit, ...unreadable]);
    const snapshot = { entries: manifest.entries, leftOut, gitDirs: scope.gitDirs };
    return { ...snapshot, manifest, rebuilt, unsaved, unsavedFiles, diskError: saved?.diskError };
  }

  /** Makes this the manifest that the next turn starts from. */
  remember(manifest: Manifest): void {
    const file = this.context.repository.undoManifest;
    if (!manifest.isAt(file)) manifest.save(file);
    this.#cached = manifest;
  }

  #stored(): Manifest {
    const file = this.context.repository.undoManifest;
    return this.#cached?.isAt(file) ? this.#cached : (Manifest.load(file) ?? new Manifest());
  }
}

/** Git's packs that are kept only as hard links, and one such loose object to stand for the rest. */
function linkedObjects(
  { root, kept }: UndoContext,
  { entries, listings }: Manifest,
  gitDirs: Iterable<string>,
): string[] {
  const inside = (folder: string) =>
    listings
      .get(folder)
      ?.match(/[^/]+/g)
      ?.map((name) => `${folder}/${name}`) ?? [];
  const objects = [...gitDirs].flatMap((gitDir) => {
    const loose = inside(`${gitDir}/objects`).filter((folder) => /\/[0-9a-f]{2}$/.test(folder));
    return [...inside(`${gitDir}/objects/pack`), ...loose.slice(0, 1).flatMap(inside).slice(0, 1)];
  });
  return objects.flatMap((path) => {
    const [blob = "", stats] = [entries.get(path)?.blob, tryOr(undefined, () => statOf(pathIn(root, path)))];
    return stats && isKeptBlob(blob) && kept.isLinkTo(blob, stats) ? pathIn(root, path) : [];
  });
}

/** The git directories of a linked worktree or a submodule, which lie outside it. */
function outsideGitDirs(root: string): string[] {
  const { own, shared } = gitDirsOf(root) ?? {};
  if (!own || !shared || !statOf(`${own}/HEAD`) || !statOf(`${shared}/objects`)) return [];
  const real = [shared, own].flatMap((path) => ifPresent(() => realpathSync(path)) ?? []);
  return [...new Set(real)].filter((path) => !isInside(path, root) && !isInside(root, path));
}

function isFolderAt(path: string): boolean {
  return tryOr(undefined, () => statOf(path))?.isDirectory() === true;
}
