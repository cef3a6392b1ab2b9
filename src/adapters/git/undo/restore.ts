import { dirname } from "node:path";
import {
  type Change,
  type FileState,
  inlineText,
  isFolder,
  type PlannedChange,
  sameState,
  UNKNOWN,
} from "../../../domain/undo/change.js";
import { locate } from "../../../domain/undo/git-data.js";
import { refsLast } from "../../../domain/undo/git-plan.js";
import type { RestorePlan } from "../../../domain/undo/preview.js";
import { makePrivateFolderSync, writeInPlace } from "../../base/files/private-files.js";
import { statWithoutLinks } from "../snapshots/disk.js";
import { isStoredBlob } from "../snapshots/object-ids.js";
import type { OwnAccess } from "../snapshots/own-access.js";
import { type Content, planRewrite, rewrite, stateAt } from "../snapshots/rewrite.js";
import type { UndoContext } from "./context.js";
import { indexDigest } from "./git-index.js";
import { mergeBlockedGitFiles } from "./git-merges.js";
import { GitRestore } from "./git-restore.js";
import { isFileOf, isKeptBlob, isLargeBlob } from "./kept-files.js";

/** One attempt to make some stored changes, whose paths are absolute, in the project as it is now. */
export class Restore {
  readonly #git: GitRestore;

  constructor(
    private readonly context: UndoContext,
    private readonly access: OwnAccess,
    heads: ReadonlyMap<string, string>,
  ) {
    this.#git = new GitRestore(context, heads);
  }

  /** Throws if a stored content is missing, so that no undo is partial. `isReal` is false for a preview. */
  async plan(changes: readonly Change[], isReal: boolean): Promise<RestorePlan> {
    const { repository, kept } = this.context;
    await this.#sizesOf(changes);
    for (const gitDir of this.#git.refs.keys()) this.access.reach(`${gitDir}/refs/heads/any`);
    const direct = planRewrite(changes, (change) => this.#look(change), sameState);
    const save = (path: string) => stateAt(path, this.access, (content) => repository.write("blob", content));
    const plan = await this.#git.adjust(await mergeBlockedGitFiles(repository, direct, this.#git.refs, save));
    // What undo removes can be had back, so a file that was too large to save is first moved into the store.
    const removable: PlannedChange[] = [];
    for (const step of plan.steps) if (!isReal || (await this.#keepIfLarge(step))) removable.push(step);
    const moving = new Set(removable.map(({ found }) => found?.blob));
    const isAtHand = (blob = "") =>
      isKeptBlob(blob) ? (isLargeBlob(blob) && moving.has(blob)) || kept.has(blob) : blob !== UNKNOWN.blob;
    const steps = new Set(removable.filter(({ after }) => isAtHand(after?.blob)));
    const unsaved = plan.steps.filter((step) => !steps.has(step)).map(({ path }) => path);
    return { ...plan, steps: [...steps], unsaved };
  }

  /** `changes` are those that were planned. An attempt that was cut short may have made some of them. */
  async apply({ steps }: RestorePlan, changes: readonly Change[]): Promise<void> {
    const options = { access: this.access, exactModes: true };
    const [first, refs] = refsLast(steps, this.#git.refs);
    await rewrite(first, this.#contentsOf(first), options);
    // These are read beforehand, so that the refs all move at nearly one moment.
    const refContents: ReadonlyMap<string, Content>[] = [];
    for await (const batch of this.#contentsOf(refs)) refContents.push(batch);
    this.#git.unpackDeletedRefs(refs);
    await rewrite(refs, refContents, options);
    await this.#git.restorePrunedObjects([...changes, ...steps]);
    for (const { after } of steps) if (after) this.context.kept.releaseIfLinked(after.blob);
  }

  /** Writes under `folder` the wanted version of each file that was left alone. False if there is none. */
  async setAside({ blocked }: RestorePlan, folder: string, nameOf: (path: string) => string): Promise<boolean> {
    const files = blocked.filter(({ after }) => after && !isFolder(after) && isStoredBlob(after.blob));
    for await (const batch of this.context.repository.readInBatches(await this.#sizesOf(files))) {
      for (const { path, after } of files) {
        const [content, copy] = [batch.get(after?.blob ?? ""), `${folder}/${nameOf(path)}`.toWellFormed()];
        if (!content) continue;
        makePrivateFolderSync(dirname(copy));
        writeInPlace(copy, content);
      }
    }
    return files.length > 0;
  }

  /** What a path holds, named in the way that the change names it. */
  #look({ path, before, after }: Change): FileState | null {
    this.access.reach(path);
    const at = locate(path, this.#git.refs);
    const refs =
      at && [before, after].some((state) => inlineText(state) !== undefined) && this.#git.refs.get(at.gitDir);
    if (refs) return refs.stateOf(at.name);
    const stats = statWithoutLinks(path);
    const whole = [before, after].find((state) => state && isKeptBlob(state.blob) && isFileOf(state.blob, stats));
    if (whole && stats) return { mode: stats.mode, blob: whole.blob };
    let digest: string | undefined;
    const state = stateAt(path, this.access, (content) => {
      digest = before?.digest || after?.digest ? indexDigest(content) : undefined;
    });
    return state && digest ? { ...state, digest } : state;
  }

  async #keepIfLarge({ path, found }: PlannedChange): Promise<boolean> {
    const { kept } = this.context;
    const stats = found && isLargeBlob(found.blob) && statWithoutLinks(path);
    if (!found || !stats) return true;
    return (await kept.link(found.blob, path)) || (stats.size < kept.room() && kept.copy(found.blob, path, stats));
  }

  async *#contentsOf(steps: readonly PlannedChange[]): AsyncGenerator<ReadonlyMap<string, Content>> {
    const { kept, repository } = this.context;
    const others = new Map<string, Content>();
    for (const { blob } of steps.flatMap(({ after }) => after ?? [])) {
      const text = inlineText({ blob });
      if (text !== undefined) others.set(blob, Buffer.from(text));
      else if (isKeptBlob(blob)) others.set(blob, (draft) => kept.putAt(blob, draft));
    }
    yield others;
    yield* repository.readInBatches(await this.#sizesOf(steps));
  }

  async #sizesOf(changes: readonly Change[]): Promise<Map<string, number>> {
    const wanted = new Set(changes.flatMap(({ after }) => after?.blob ?? []).filter(isStoredBlob));
    const sizes = await this.context.repository.sizesOf(wanted);
    if (sizes.size < wanted.size) throw this.context.repository.missing();
    return sizes;
  }
}
