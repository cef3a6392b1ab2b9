import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { findProgram } from "../../src/adapters/base/process/find-program.js";
import { scratchShell } from "../adapters/shell/shells.js";
import { scratchFolder } from "../support/scratch.js";

export const BACKENDS = process.platform === "darwin" ? ["sandbox-exec"] : ["bubblewrap", "landlock"];
export const COMMIT = "git -c user.name=Test -c user.email=test@example.com commit -q";

/** PATH as it would be without bubblewrap installed. */
function pathWithoutBubblewrap() {
  const entries = process.env.PATH.split(":").map((folder) => {
    if (!findProgram("bwrap", { PATH: folder })) return folder;
    const copy = scratchFolder();
    for (const name of readdirSync(folder)) if (name !== "bwrap") symlinkSync(join(folder, name), join(copy, name));
    return copy;
  });
  return entries.join(":");
}

/** The PATH on which the given backend is the best there is. */
export function pathFor(backend) {
  return backend === "landlock" ? pathWithoutBubblewrap() : process.env.PATH;
}

/** A shell on the given backend, whose commands get the confinement of an ordinary run unless told otherwise. */
export async function sandboxed(backend, options = {}) {
  const made = scratchShell({ ...options, env: { PATH: pathFor(backend), ...options.env } });
  expect(await made.shell.sandbox()).toMatchObject({ backend });
  mkdirSync(made.spillDir, { recursive: true });
  const usual = {
    writable: [made.folder],
    readable: [made.spillDir],
    hidden: [made.profile, ...[".ssh", ".aws", ".netrc"].map((name) => join(made.home, name))],
    network: "by-host",
  };
  const spec = ({ folder = made.folder, stdin = undefined, ...changes } = {}) => ({
    folder,
    stdin,
    confinement: { ...usual, ...changes },
  });
  const run = (command, changes = {}) => made.run(command, spec(changes));
  return {
    ...made,
    usual,
    run,
    start: (command, changes = {}) => made.start(command, spec(changes)),
    async succeeds(command, changes = {}) {
      const { code, output } = await run(command, changes);
      expect(code, `${command}\n${output}`).toBe(0);
      return output;
    },
    async isBlocked(command, changes = {}) {
      const { code, output } = await run(command, changes);
      expect(output, command).toMatch(/denied|read-only|not permitted|busy|no such file|ECONNREFUSED|EACCES/i);
      expect(code, command).not.toBe(0);
    },
  };
}
