import type { Job } from "../harness/job.js";
import { timeProcess } from "../harness/process.js";
import { libraryFolder, program } from "../harness/site.js";

const ROWS = [
  ["One shared container", "shared"],
  ["A container each", "own"],
];

export const library: Job[] = [
  {
    name: "embedded",
    work: "1,000 conversations of 10 steps at once through `createAgent`, with an in-process model and no cross-talk.",
    goal: "under 0.2 MB each when idle, under 0.1 ms a step, and the memory returns",
    cases: ROWS.map(([label, sharing]) => ({
      label,
      prepare(site) {
        const script = [program("many-conversations.mjs"), libraryFolder(), "1000", sharing];
        return async () => {
          const { figures, stdout } = await timeProcess([process.execPath, "--expose-gc", ...script], site);
          return { ...figures, ...JSON.parse(stdout) };
        };
      },
    })),
  },
];
