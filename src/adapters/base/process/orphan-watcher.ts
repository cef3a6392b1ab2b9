import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Remembers the last line it read. When its input ends, it ends those leaders' groups and (on Linux) sessions. */
const WATCHER_SCRIPT = `
while read -r line; do leaders=$line; done
[ -n "$leaders" ] || exit 0
end() {
  signal=$1
  for leader in $leaders; do kill -s "$signal" -- "-$leader"; done
  for file in /proc/[0-9]*/stat; do
    read -r stat <"$file" || continue
    set -- \${stat##*) }
    case " $leaders " in *" $4 "*) [ "$3" = "$4" ] || kill -s "$signal" -- "-$3" ;; esac
  done
}
end TERM
sleep 0.3
end KILL
`;

/** A shell process that kills our children if we die abruptly: the kernel closes its pipe even after SIGKILL. */
export class OrphanWatcher {
  #pipe: Socket | undefined;

  open(): void {
    this.#pipe ??= this.#start();
  }

  /** Replaces the list of session leaders to end. */
  watch(leaders: readonly number[]): void {
    if (leaders.length > 0) this.open();
    this.#pipe?.write(`${leaders.join(" ")}\n`);
  }

  /** Ends the watcher. The next `watch` starts another. */
  close(): void {
    this.#pipe?.end();
    this.#pipe = undefined;
  }

  #start(): Socket | undefined {
    const child = spawn("/bin/sh", ["-c", WATCHER_SCRIPT, "indusagi-watcher"], {
      cwd: "/",
      env: { PATH: "/usr/bin:/bin" },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    const pipe = (child.stdin ?? undefined) as Socket | undefined;
    const forget = () => {
      if (this.#pipe === pipe) this.#pipe = undefined;
    };
    child.on("error", forget).on("exit", forget).unref();
    return pipe?.on("error", forget).unref();
  }
}
