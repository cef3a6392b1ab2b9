import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";

const UNSHARE = process.getuid() === 0 ? ["-n"] : ["-r", "-n"];
const WITH_LOOPBACK = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

/** True in the namespace that `rerunIsolated` made, where loopback is the only network. */
export function isIsolated() {
  return process.env.BENCH_ISOLATED === "1" && Object.keys(networkInterfaces()).join() === "lo";
}

/** Runs this program again in a network namespace, and gives its exit code, or nothing if that isn't possible here. */
export function rerunIsolated() {
  const unshare = (...argv) => ["unshare", [...UNSHARE, ...WITH_LOOPBACK, ...argv]] as const;
  if (process.env.BENCH_ISOLATED || spawnSync(...unshare("true")).status !== 0) return undefined;
  const again = unshare(process.execPath, ...process.execArgv, ...process.argv.slice(1));
  return spawnSync(...again, { stdio: "inherit", env: { ...process.env, BENCH_ISOLATED: "1" } }).status ?? 1;
}
