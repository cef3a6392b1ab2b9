import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tryOr } from "../base/files/file-failures.js";
import { makePrivateFolder, PRIVATE_FILE } from "../base/files/private-files.js";
import type { Locator } from "../base/locator.js";

export interface Upgrade {
  /** Recorded once it has run, so it must never change. */
  readonly id: string;
  /** Must be idempotent: two processes may start at once. */
  apply(locator: Locator): Promise<void>;
}

export const UPGRADES: readonly Upgrade[] = [
  { id: "ensure-profile-dir", apply: (locator) => makePrivateFolder(locator.profileDir()) },
  { id: "ensure-sessions-dir", apply: (locator) => makePrivateFolder(locator.sessionsDir()) },
];

/** Runs the upgrades that this profile hasn't had. Never throws: a failed upgrade is retried at the next start. */
export async function applyUpgrades(locator: Locator): Promise<void> {
  const path = locator.upgradeMarkerPath();
  const recorded: unknown = tryOr([], () => JSON.parse(readFileSync(path, "utf8")));
  // Anything but an array is a later version's marker.
  if (!Array.isArray(recorded)) return;

  const done = [...recorded];
  for (const upgrade of UPGRADES.filter(({ id }) => !recorded.includes(id))) {
    await upgrade.apply(locator).then(
      () => done.push(upgrade.id),
      () => {},
    );
  }
  if (done.length === recorded.length) return;
  // A torn write only repeats the upgrades, which is cheaper than loading an atomic writer on every first run.
  await writeFile(path, `${JSON.stringify(done.sort(), null, 2)}\n`, { mode: PRIVATE_FILE }).catch(() => {});
}
