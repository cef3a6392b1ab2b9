import type { Relocation, Shell } from "../../../ports/shell.js";

/** A shell for a task's copy. With the user's environment as it is, a check could pass on the user's own files. */
export function shellInCopy(shell: Shell, relocation: Relocation): Shell {
  return { sandbox: () => shell.sandbox(), start: (spec) => shell.start({ ...spec, relocation }) };
}
