import type { CommandSpec, Shell } from "../../../ports/shell.js";
import { ABORTED, unlessAborted } from "../../abort.js";
import { fail } from "../../result.js";

interface Turn {
  readonly isCheck: boolean;
  begin(): void;
}

/**
 * Has a machine's commands take turns where they share its ports and temp files. A check runs alone, so that no
 * teammate's server answers it or takes its port. A check that waits holds nobody up, since the teammate that it waits
 * for may need more commands before it stops its server.
 */
export class SharedPorts {
  readonly #running = new Set<Turn>();
  readonly #waiting = new Set<Turn>();

  /** A shell whose commands wait for their turn, and keep it until their last process is gone. */
  shellFor(shell: Shell, isCheck: boolean, signal: AbortSignal): Shell {
    return {
      ...shell,
      start: async (spec) => {
        if (spec.onlyReads || (await hasOwnPorts(shell, spec))) return shell.start(spec);
        const { begun, end } = this.#join(isCheck);
        let gone: Promise<void> | undefined;
        try {
          await unlessAborted(begun, signal);
          const started = signal.aborted ? fail(ABORTED.message) : await shell.start(spec);
          if (started.ok) gone = started.value.gone;
          return started;
        } finally {
          void Promise.resolve(gone).then(end);
        }
      },
    };
  }

  #join(isCheck: boolean) {
    const turn: Turn = { isCheck, begin() {} };
    const begun = new Promise<void>((resolve) => (turn.begin = resolve));
    this.#waiting.add(turn);
    this.#admit();
    const end = () => {
      this.#waiting.delete(turn);
      this.#running.delete(turn);
      this.#admit();
    };
    return { begun, end };
  }

  #admit(): void {
    for (const turn of this.#waiting) {
      if ([...this.#running].some(({ isCheck }) => isCheck || turn.isCheck)) continue;
      this.#waiting.delete(turn);
      this.#running.add(turn);
      turn.begin();
    }
  }
}

async function hasOwnPorts(shell: Shell, { confinement }: CommandSpec): Promise<boolean> {
  if (!confinement || confinement.network === true) return false;
  return (await shell.sandbox()).isolatesTasks === true;
}
