import { readdirSync, readlinkSync } from "node:fs";
import { tryOr } from "../../../base/files/file-failures.js";
import { type ProcessEntry, readProcess, readProcessesSince } from "../../../base/process/process-table.js";

/** The launcher adopts orphans, so the sandbox's processes are exactly its descendants. */
export function isInSandbox(pid: number): boolean {
  const parent = readProcess(pid)?.parent;
  return parent !== undefined && (parent === process.pid || isInSandbox(parent));
}

export function allProcesses(): ProcessEntry[] {
  return readProcessesSince(0, 0);
}

export function sandboxProcesses(): ProcessEntry[] {
  const table = allProcesses();
  const below = (pid: number): ProcessEntry[] =>
    table.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(process.pid);
}

/** What the sandbox's descriptors lead to, such as `socket:[1234]`. */
export function sandboxDescriptors(): Set<string> {
  const links = sandboxProcesses().flatMap(({ pid }) => {
    const folder = `/proc/${pid}/fd`;
    return tryOr([], () => readdirSync(folder)).map((fd) => tryOr("", () => readlinkSync(`${folder}/${fd}`)));
  });
  return new Set(links);
}
