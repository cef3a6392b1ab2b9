import type { Gitlink, Leftovers } from "../../../ports/snapshots.js";
import { tryOr } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { childPaths, contentOf, statOf, textOrEmpty, writeStoreFile } from "../snapshots/disk.js";
import { namesIn } from "../snapshots/file-names.js";
import { keyFor } from "../snapshots/object-ids.js";
import type { ProcessRunner } from "../snapshots/process-runner.js";
import type { Capture } from "./capture.js";
import { FilePlacer } from "./file-placer.js";
import { type IgnoredKind, ignoredKind, isManifest } from "./ignored-kinds.js";
import { type KeptSubmodule, keepSubmodule, keptIn } from "./kept-submodules.js";
import type { LeaseRecord } from "./lease-record.js";

const KEPT_MS = 30 * 86_400_000;

/** What a lease hands on to later ones. Its files lie beside this list. */
interface Carried {
  readonly version: 1;
  readonly files: readonly string[];
  readonly gone: readonly string[];
  /** The files of its tree that were not the user's. What it built may be newer than the user's versions of them. */
  readonly sources: readonly string[];
  readonly gitlinks?: readonly Gitlink[];
}

export interface LeftoverRequest {
  readonly key: string;
  /** The workspace, and the user's own tree if it is on this machine. */
  readonly hostPath: string;
  readonly project: string | undefined;
  readonly capture: Capture;
  readonly record: LeaseRecord;
  /** The paths that the task's work changes, and all that the workspace's tree changes in the replica. */
  readonly changed: readonly string[];
  readonly sources: readonly string[];
}

/** Keeps what a team's leases changed and no tree holds: some of it for the user, and some for later leases. */
export class LeftoverStore {
  /** `keptFolder` outlives the team, and `carriedFolder` doesn't. */
  constructor(
    private readonly runner: ProcessRunner,
    private readonly team: string,
    private readonly keptFolder: string,
    private readonly carriedFolder: string,
  ) {}

  async keep(request: LeftoverRequest): Promise<Leftovers> {
    const { key, hostPath, sources } = request;
    const { gitlinks } = request.capture;
    const ofKind = classify(request);
    const named = ofKind("private", "generated");
    const hasNewManifest = [...request.changed, ...named.files].some(isManifest);
    const installed = hasNewManifest && ofKind("dependency").files.length > 0;
    const carried = ofKind("generated", "output", ...(installed ? (["dependency"] as const) : []));
    const isCarried = carried.files.length + carried.gone.length + gitlinks.length > 0;

    const [folder, carriedTo] = [`${this.keptFolder}/${keyFor(`${this.team}/${key}`)}`, this.#carriedBy(key)];
    await this.runner.remove([folder, carriedTo].filter(statOf));
    if (isCarried) {
      await copyInto(`${carriedTo}/files`, hostPath, carried.files);
      const list: Carried = { version: 1, ...carried, sources, gitlinks };
      writeStoreFile(`${carriedTo}/list.json`, JSON.stringify(list));
    }
    for (const gitlink of gitlinks) await keepSubmodule(hostPath, keptIn(carriedTo, gitlink));
    const hasFiles = named.files.length > 0;
    if (hasFiles) await copyInto(folder, hostPath, named.files);
    return {
      paths: [...named.files, ...named.gone].sort(),
      ...(gitlinks.length > 0 && { gitlinks }),
      ...(hasFiles && { folder }),
      ...(installed && { installed }),
      ...(isCarried && { isCarried }),
    };
  }

  /** Lays what these leases handed on over a workspace. Gives the files that it removed, and their `sources`. */
  async carry(keys: readonly string[], hostPath: string): Promise<Pick<Carried, "gone" | "sources">> {
    const placer = new FilePlacer(hostPath);
    const lists = this.#listsOf(keys);
    for (const { folder, ...list } of lists) {
      for (const path of list.gone) placer.remove(path);
      await placer.copy(`${folder}/files`, list.files);
    }
    return { gone: lists.flatMap(({ gone }) => gone), sources: lists.flatMap(({ sources }) => sources) };
  }

  /** The submodules that these leases changed, each as the last of them left it. */
  submodulesOf(keys: readonly string[]): KeptSubmodule[] {
    const all = this.#listsOf(keys).flatMap(({ folder, gitlinks = [] }) => gitlinks.map((one) => keptIn(folder, one)));
    return [...new Map(all.map((one) => [one.path, one])).values()];
  }

  #listsOf(keys: readonly string[]): (Carried & { readonly folder: string })[] {
    return keys.flatMap((key) => {
      const folder = this.#carriedBy(key);
      const text = textOrEmpty(`${folder}/list.json`);
      return text ? { ...(JSON.parse(text) as Carried), folder } : [];
    });
  }

  #carriedBy(key: string): string {
    return `${this.carriedFolder}/${keyFor(key)}`;
  }
}

export function expiredLeftovers(keptFolder: string): string[] {
  const folders = childPaths(keptFolder);
  return folders.filter((folder) => Date.now() - (statOf(folder)?.mtimeMs ?? 0) > KEPT_MS);
}

/**
 * Sorts the lease's own changes by kind. A file that it merely wrote again, as the user has it, is none. Nor is what
 * setup made, except dependencies, which the user may have to install too.
 */
function classify({ hostPath, project, capture, record: { readyAt, setups = [] } }: LeftoverRequest) {
  const listings = new Map<string, string[]>();
  const listed = (folder: string) => {
    const names = listings.get(folder) ?? tryOr([], () => namesIn(`${hostPath}/${folder}`));
    listings.set(folder, names);
    return names;
  };
  const withKind = (path: string) => ({ path, kind: ignoredKind(path, listed) });
  const isNews = ({ path, kind }: ReturnType<typeof withKind>) =>
    (kind !== "private" && kind !== "generated") || !project || !isSame(`${hostPath}/${path}`, `${project}/${path}`);
  const isFromSetup = (time: number) => setups.some(({ from, to }) => time > from && time <= to);
  const files = [...capture.left.present]
    .filter(([, changedAt]) => changedAt > readyAt)
    .map(([path, changedAt]) => ({ ...withKind(path), changedAt }))
    .filter((file) => (file.kind === "dependency" || !isFromSetup(file.changedAt)) && isNews(file));
  const gone = capture.left.gone.map(withKind);
  return (...kinds: IgnoredKind[]) => {
    const pick = (all: typeof gone) => all.filter(({ kind }) => kinds.includes(kind)).map(({ path }) => path);
    return { files: pick(files), gone: pick(gone) };
  };
}

function isSame(one: string, other: string): boolean {
  return tryOr(false, () => {
    const [first, second] = [statOf(one), statOf(other)];
    if (!first || first.size !== second?.size || first.mode !== second.mode) return false;
    return contentOf(one, first).equals(contentOf(other, second));
  });
}

function copyInto(folder: string, from: string, paths: readonly string[]): Promise<void> {
  makePrivateFolderSync(folder);
  return new FilePlacer(folder).copy(from, paths);
}
