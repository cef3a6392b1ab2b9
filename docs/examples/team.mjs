// A team from code. Each task runs in its own copy of the folder, and lands only if its check passes.
// Run: ANTHROPIC_API_KEY=... node team.mjs <an empty folder>
import { resolve } from "node:path";
import { runTeam } from "indusagi-agent";

const plan = {
  teammates: [
    { name: "coder", role: "Writes the code" },
    { name: "tester", role: "Writes the tests" },
  ],
  tasks: [
    {
      title: "Code slugify",
      description: "Export slugify(text), which gives lower-case words joined by dashes.",
      target_file: "slugify.mjs",
      verify: "node --check slugify.mjs",
    },
    {
      title: "Write tests",
      description: "Test slugify with node:test.",
      target_file: "slugify.test.mjs",
      depends_on: [0],
      verify: "node --test slugify.test.mjs",
    },
  ],
};

const result = await runTeam(plan, {
  folder: resolve(process.argv[2]),
  goal: "Add a tested slugify function.",
  maxCost: 2,
  onEvent(heard) {
    if (heard.kind !== "team" || heard.event.kind !== "task") return;
    console.log(`${plan.tasks[heard.event.task].title}: ${heard.event.status}`);
  },
});

console.log(result.ok ? `The team's status: ${result.value.status}` : result.error);
process.exitCode = result.ok && result.value.status === "completed" ? 0 : 1;
