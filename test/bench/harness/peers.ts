import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { Skipped } from "./job.js";

export const PEERS = process.env.BENCH_PEERS && resolve(process.env.BENCH_PEERS);
export const CLAUDE_CODE = "@anthropic-ai/claude-code";
export const PI = "@earendil-works/pi-coding-agent";

export const installed = (...path) => join(PEERS, "node_modules", ...path);

/** The version of a package under BENCH_PEERS, if it is there. */
export function peerVersion(name) {
  const manifest = PEERS && installed(name, "package.json");
  return manifest && existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version : undefined;
}

/** Gives the peer's version, or throws `Skipped`. */
export function requirePeer(name) {
  const version = peerVersion(name);
  if (!version) throw new Skipped(`${name} is not installed under BENCH_PEERS`);
  return version;
}

export function claudeCommand() {
  return [installed(`${CLAUDE_CODE}-${process.platform}-${process.arch}/claude`)];
}

export function piCommand() {
  const node = installed("node/bin/node");
  if (!existsSync(node)) throw new Skipped("it needs node@22 installed beside it");
  return [node, realpathSync(installed(".bin/pi"))];
}
