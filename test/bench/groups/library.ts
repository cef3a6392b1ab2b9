import type { Case, Job } from "../harness/job.js";
import { answer } from "../harness/model.js";
import { timeProcess } from "../harness/process.js";
import { KEY, libraryFolder, MODEL, PROMPT, program } from "../harness/site.js";

const ROWS = [
  ["One shared container", "shared"],
  ["A container each", "own"],
];

export const library: Job[] = [
  {
    name: "import",
    work: "A process that imports the library, and one that also makes an agent and gets one reply.",
    goal: "importing takes under 3 times as long as bare Node",
    cases: [
      running("Bare Node", () => ["-e", "0"]),
      running("Import", () => ["--input-type=module", "-e", `await import("${libraryFolder()}/index.js")`]),
      replying("A reply from Anthropic", MODEL),
      replying("A reply from OpenAI", "openai/gpt-4o"),
    ],
    compare: ({ medians }, [bare]) => ({ "times bare Node": medians.ms / bare.medians.ms }),
  },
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

function running(label, args): Case {
  return {
    label,
    prepare(site) {
      const argv = [process.execPath, ...args()];
      return async () => (await timeProcess(argv, site)).figures;
    },
  };
}

function replying(label, model): Case {
  return {
    label,
    prepare(site) {
      Object.assign(site.env, { OPENAI_BASE_URL: site.model.url, OPENAI_API_KEY: KEY });
      const argv = [process.execPath, program("library-reply.mjs"), libraryFolder(), model, PROMPT];
      return async () => (await site.converse(argv, [answer])).figures;
    },
  };
}
