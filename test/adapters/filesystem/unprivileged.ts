import { execFileSync } from "node:child_process";

const NOBODY = 65534;

/** Runs `act` as the owner of `folder`, but never as root, whom no permission binds. */
export async function asOrdinaryUser(folder, act) {
  if (process.geteuid() !== 0) return act();
  execFileSync("chown", ["-R", String(NOBODY), folder]);
  process.seteuid(NOBODY);
  try {
    return await act();
  } finally {
    process.seteuid(0);
  }
}
