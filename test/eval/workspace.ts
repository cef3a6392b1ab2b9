import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { PEERS } from "../bench/harness/peers.js";
import { startGroup } from "../bench/harness/process.js";
import { Site } from "../bench/harness/site.js";

const BUBBLEWRAP =
  "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-pid --die-with-parent --cap-drop ALL";

/** The user's toolchains, without the folders that `npm run` adds. */
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !/node_modules/.test(folder))
  .join(delimiter);

export function succeeds([file, ...args]: string[]) {
  return spawnSync(file, args, { stdio: "ignore" }).status === 0;
}

export const hasBubblewrap = () => succeeds([...BUBBLEWRAP.split(" "), "true"]);

interface RunOptions {
  /** Ends the command and all that it started. */
  signal: AbortSignal;
  /** Runs it in bubblewrap, where it can write only to the workspace and to `writable`. */
  confined: boolean;
  writable?: string[];
  env?: Record<string, string>;
}

/** One run's git repository, scratch home and clean environment. */
export class Workspace extends Site {
  firstCommit: string;

  constructor(files) {
    super();
    Object.assign(this.env, { PATH, GOTOOLCHAIN: "local", GOPROXY: "off" });
    this.firstCommit = this.commit(files);
  }

  /** The output goes through files, so that a command which is killed loses none of it. */
  async run(argv: string[], { signal, confined, writable = [], env = {} }: RunOptions) {
    const folder = mkdtempSync(join(this.root, "output-"));
    const paths = ["stdout", "stderr"].map((name) => join(folder, name));
    const outputs = paths.map((path) => openSync(path, "w"));
    const command = confined ? [...this.#bubblewrap(writable), ...argv] : argv;
    const place = { project: this.project, env: { ...this.env, ...env } };
    const { child, stop } = startGroup(command, place, ["ignore", ...outputs]);
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    try {
      const [code] = await once(child, "exit");
      const [stdout, stderr] = paths.map((path) => readFileSync(path, "utf8"));
      return { code, stdout, stderr };
    } finally {
      signal.removeEventListener("abort", stop);
      stop();
      for (const output of outputs) closeSync(output);
    }
  }

  #bubblewrap(writable) {
    return [
      ...BUBBLEWRAP.split(" "),
      ...(PEERS ? ["--ro-bind-try", PEERS, PEERS] : []),
      ...[this.home, this.project, ...writable].flatMap((folder) => ["--bind", folder, folder]),
      "--",
    ];
  }
}
