import type { CommandSpec, Shell } from "../../ports/shell.js";

/** A project and its copy, as real paths. */
export interface Relocation {
  readonly from: string;
  readonly to: string;
}

export interface RelocatedSpec extends CommandSpec {
  /** What the environment names in the project, such as an active virtual environment, is to be found in the copy. */
  readonly relocation?: Relocation;
}

/** A shell for a task's copy. With the user's environment as it is, a check could pass on the user's own files. */
export function shellInCopy(shell: Shell, relocation: Relocation): Shell {
  return {
    sandbox: () => shell.sandbox(),
    start(spec) {
      const relocated: RelocatedSpec = { ...spec, relocation };
      return shell.start(relocated);
    },
  };
}
