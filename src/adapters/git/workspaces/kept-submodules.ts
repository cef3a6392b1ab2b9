// A moved submodule's git data, on its way from one workspace to later ones and to the user's repository.
import { copyFileSync, rmSync } from "node:fs";
import type { Gitlink } from "../../../ports/snapshots.js";
import { writeInPlace } from "../../base/files/private-files.js";
import { statOf, textOrEmpty } from "../snapshots/disk.js";
import { keyFor } from "../snapshots/object-ids.js";
import { layOutRepository } from "../snapshots/repository.js";
import { FilePlacer } from "./file-placer.js";
import { listFiles } from "./listing.js";
import { layOutCheckout } from "./private-git.js";
import { gitDirIn, isRealFolder } from "./submodules.js";

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]+|pack\/pack-[0-9a-f]+\.(pack|idx))$/;
const ALTERNATES = "objects/info/alternates";
/** The workspace's list of alternates is kept under this name, so that no git outside a sandbox follows it. */
const LENDERS = "lenders";

/** `store` is a bare repository whose HEAD is the commit. It holds only the objects that the user's lacks. */
export type KeptSubmodule = Gitlink & { readonly store: string };

export function keptIn(folder: string, gitlink: Gitlink): KeptSubmodule {
  return { ...gitlink, store: `${folder}/submodules/${keyFor(gitlink.path)}` };
}

export async function keepSubmodule(hostPath: string, { path, commit, store }: KeptSubmodule): Promise<void> {
  const gitDir = commit && gitDirIn(hostPath, path);
  if (!gitDir) return;
  layOutRepository(store, "[core]\nrepositoryformatversion = 0\nbare = true\n");
  writeInPlace(`${store}/refs/heads/main`, `${commit}\n`);
  await copyData(gitDir, store);
  const hasLenders = isRealFolder(gitDir, "objects/info") && statOf(`${gitDir}/${ALTERNATES}`)?.isFile();
  if (hasLenders) copyFileSync(`${gitDir}/${ALTERNATES}`, `${store}/${LENDERS}`);
}

/** Makes a new workspace's git see the submodule as an earlier one left it. Its files come with the tree. */
export async function laySubmodule(hostPath: string, { path, commit, store }: KeptSubmodule): Promise<void> {
  const entry = `${hostPath}/${path}/.git`;
  if (!commit) {
    if (isRealFolder(hostPath, path)) rmSync(entry, { recursive: true, force: true });
    return;
  }
  const gitDir = gitDirIn(hostPath, path);
  if (!gitDir) {
    new FilePlacer(hostPath).write(`${path}/.git/${ALTERNATES}`, textOrEmpty(`${store}/${LENDERS}`));
    layOutCheckout(entry);
  }
  new FilePlacer(gitDir ?? entry).write("HEAD", `${commit}\n`);
  await copyData(store, gitDir ?? entry);
}

/** Copies the objects and the index, and never a link, a hook or a setting. */
async function copyData(from: string, to: string): Promise<void> {
  const paths = [...(await listFiles(from)).entries.keys()];
  const isData = (path: string) => OBJECT_FILE.test(path) || /^(index|sharedindex\.\w+|shallow)$/.test(path);
  await new FilePlacer(to).copy(
    from,
    paths.filter((path) => isData(path) && statOf(`${from}/${path}`)?.isFile()),
  );
}
