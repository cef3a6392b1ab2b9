/** Folders that only tools write, wherever they lie. */
const TOOL_FOLDERS = new Set(
  `node_modules bower_components jspm_packages __pycache__ __pypackages__ .venv .tox .nox .eggs .mypy_cache .pytest_cache
  .ruff_cache .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .stack-work .zig-cache .nyc_output
  .pnpm-store dist-newstyle DerivedData`.split(/\s+/),
);
/** Files that only such a folder holds, whatever its name. */
const TOOL_MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt", "conda-meta"];
/** Names of dependency folders and build output that a person might also give to a folder of their own. */
const USUAL_NAMES = new Set("dist build _build target vendor deps Pods coverage .cache .build zig-out".split(" "));

/** How surely a folder is one that tools fill, going by its name and what it holds. */
export function toolFolderKind(name: string, holds: readonly string[]): "certain" | "usual" | undefined {
  if (TOOL_FOLDERS.has(name) || TOOL_MARKERS.some((marker) => holds.includes(marker))) return "certain";
  return USUAL_NAMES.has(name) ? "usual" : undefined;
}

export interface UndoLimits {
  /** The most files and folders in a snapshot. */
  readonly entries: number;
  /** A larger file isn't read into a snapshot, but copied whole. */
  readonly fileBytes: number;
  /** The most bytes of such files that are copied. */
  readonly largeBytes: number;
  /** The most bytes in a snapshot. Half of it is reserved for small files. */
  readonly snapshotBytes: number;
  /** How much of git's objects a scan copies. The rest get hard links, which share any damage that is done in place. */
  readonly copiedObjects: { readonly loose: number; readonly bytes: number };
  /** The most that a project's store holds, its turns included. */
  readonly storeBytes: number;
}

export const LIMITS: UndoLimits = {
  entries: 1_000_000,
  fileBytes: 2 ** 26,
  largeBytes: 2 ** 29,
  snapshotBytes: 2 ** 30,
  copiedObjects: { loose: 500, bytes: 2 ** 26 },
  storeBytes: 2 ** 31,
};
/** Git makes its objects read-only, which stops everyone but root. It packs loose ones once there are about 6,700. */
export const ROOT_LIMITS: UndoLimits = { ...LIMITS, copiedObjects: { loose: 7000, bytes: 2 ** 28 } };
/** A project that holds the home folder is seldom one project. */
export const HOME_LIMITS: UndoLimits = { ...LIMITS, entries: 10_000, largeBytes: 0, snapshotBytes: 2 ** 27 };
export const SMALL_FILE_BYTES = 2 ** 20;

export interface SavingPlan<T> {
  readonly saved: T[];
  readonly unsaved: T[];
  /** Whether a small file is unsaved for lack of disk space. */
  readonly isOutOfRoom: boolean;
}

/** Chooses the files to save, smallest first. The snapshot holds `usedBytes` already, and the disk has `roomBytes`. */
export function chooseFilesToSave<T extends { readonly size: number }>(
  files: readonly T[],
  { fileBytes, snapshotBytes }: UndoLimits,
  { usedBytes, roomBytes }: { readonly usedBytes: number; readonly roomBytes: number },
): SavingPlan<T> {
  const saved: T[] = [];
  const unsaved: T[] = [];
  let added = 0;
  let isOutOfRoom = false;
  for (const file of files.toSorted((one, other) => one.size - other.size)) {
    const isSmall = file.size <= SMALL_FILE_BYTES;
    const isAllowed = file.size <= fileBytes && usedBytes + added + file.size <= snapshotBytes / (isSmall ? 1 : 2);
    const fits = isAllowed && added + file.size <= roomBytes;
    isOutOfRoom ||= isSmall && isAllowed && !fits;
    (fits ? saved : unsaved).push(file);
    if (fits) added += file.size;
  }
  return { saved, unsaved, isOutOfRoom };
}
