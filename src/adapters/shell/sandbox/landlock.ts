import { existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { isInside } from "../../../domain/paths.js";
import { fail, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import { tryOr } from "../../base/files/file-failures.js";
import type { Argv, Backend, SandboxSpec } from "./backend.js";
import { grantsOf, streamsWith } from "./landlock-grants.js";
import { type LaunchPlan, PLAN_FD } from "./launcher/plan.js";
import { accessAt, foldersToPin, isAllowList, layered, type Rule, rulesFor } from "./rules.js";
import { isSocket } from "./sockets.js";

const ARCHITECTURES = ["x64", "arm64"];
/** The newest version of Landlock that adds anything we use. */
const NEWEST_ABI = 6;
/** What the broker lets through under an allow-list. Landlock picks the devices, and the broker the processes. */
const KERNEL_FOLDERS = [
  ...rulesFor(["/dev", "/proc"], "read", "default"),
  ...rulesFor(["/dev/shm"], "none", "default"),
];

interface LandlockOptions {
  readonly maxAbi?: number;
  /** From `findUnshare`. With it, the sandbox has its own loopback and temp folders. */
  readonly unshare?: Argv;
}

/** Landlock through our own launcher, whose seccomp broker checks what Landlock can't. */
export function landlock({ maxAbi = NEWEST_ABI, unshare }: LandlockOptions = {}): Result<Backend> {
  if (!ARCHITECTURES.includes(process.arch)) return fail(`its launcher doesn't run on ${process.arch}`);
  const require = createRequire(import.meta.url);
  if (!tryOr("", () => require.resolve("koffi"))) return fail("the optional package koffi is not installed");
  const program = require.resolve("#landlock-launcher");
  return ok({
    name: "landlock",
    canBlockNetwork: true,
    hasOwnNetwork: unshare !== undefined,
    hasOwnTemp: unshare !== undefined,
    canIsolate: true,
    protectsGit: true,
    gaps: [],
    launch(spec, spawn, env) {
      const { network, closedPorts, openPorts, tempClaims } = spec;
      const hasOwnNetwork = unshare !== undefined && network !== true;
      const sockets = { network, closedPorts, openPorts, hasOwnNetwork };
      const plan: LaunchPlan = { ...sockets, tempClaims, env, maxAbi, ...planFiles(spec) };
      const prefix = [...(unshare ?? []), ...(hasOwnNetwork ? ["--net"] : [])];
      const isOutdated = watchSplitFolders(plan, spec.view?.root ?? "");
      const launcher = spawn(["/usr/bin/env", "-i", ...prefix, process.execPath, program], 1);
      (launcher.child.stdio[PLAN_FD] as Writable).on("error", () => {}).end(JSON.stringify(plan));
      return { launcher, isOutdated };
    },
    canCreateIn: (rules, folder) => accessAt(rules, folder) === "write",
  });
}

/**
 * Landlock hides a path by granting each of its neighbours. In a writable tree that would leave new files unreadable,
 * so there the broker hides it.
 */
function planFiles({
  rules,
  scratch,
  view,
}: SandboxSpec): Pick<LaunchPlan, "rules" | "grants" | "checksReads" | "pinned"> {
  const viewRoot = view?.root ?? "";
  const present = rules.filter(({ path }) => existsSync(viewRoot + path));
  const write = present.filter(({ access }) => access === "write").map(({ path }) => path);
  const isLeftToBroker = ({ path, access }: Rule) =>
    access === "none" && (isSocket(path) || write.some((tree) => isInside(path, tree)));
  // Hidden guards hold only sockets.
  const hidesFiles = (rule: Rule) => isLeftToBroker(rule) && rule.origin !== "guard" && !isSocket(rule.path);
  const hidesRoot = isAllowList(rules);
  const granted = layered([
    ...rulesFor(["/dev"], "none", "default"),
    ...rulesFor(hidesRoot ? ["/proc"] : [], "read", "default"),
    ...present.filter((rule) => !isLeftToBroker(rule)),
  ]);
  return {
    rules: hidesRoot ? layered([...KERNEL_FOLDERS, ...present]) : present,
    grants: {
      read: grantsOf(granted, "read", viewRoot),
      write,
      streams: streamsWith(scratch),
      coverListing: hidesRoot,
    },
    checksReads: hidesRoot || present.some(hidesFiles),
    pinned: [...foldersToPin(present), ...present.map(({ path }) => path)],
  };
}

/** A file that appears in a folder which was granted entry by entry, such as the home folder, has no grant. */
function watchSplitFolders({ rules, grants }: LaunchPlan, viewRoot: string): () => boolean {
  const named = new Set(rules.map(({ path }) => path));
  const folders = [...new Set(grants.read.filter((path) => !named.has(path)).map(dirname))];
  const stamp = () => folders.map((folder) => tryOr(0, () => statSync(viewRoot + folder).mtimeMs)).join();
  const atStart = stamp();
  return () => stamp() !== atStart;
}
