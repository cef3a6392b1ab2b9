import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { git, scratchFolder, scratchRepository } from "../../../support/scratch.js";

/** It needs the user's key as the real one does, and then runs the remote command in the server's folder. */
const SCRIPT = `#!/bin/sh
here=$(dirname "$0")
grep -q . "$HOME/.ssh/id" || { echo "Permission denied (publickey)." >&2; exit 255; }
echo "$GIT_PROTOCOL $*" >>"$here/log"
for command; do :; done
cd "$here/server" && exec sh -c "$command"
`;

/** An `ssh` that reaches bare repositories of the test's own, whatever the host. */
export function standInSsh() {
  const folder = scratchFolder({ ssh: SCRIPT, "server/.keep": "" });
  chmodSync(join(folder, "ssh"), 0o755);
  return {
    folder,
    /** Returns the repository's path on this machine. */
    serve(name, source = scratchRepository({ "a.txt": name })) {
      git(folder, "clone", "-q", "--bare", source, join("server", name));
      return join(folder, "server", name);
    },
    calls: () => (existsSync(join(folder, "log")) ? readFileSync(join(folder, "log"), "utf8").trim().split("\n") : []),
  };
}
