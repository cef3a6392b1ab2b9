import { describeEnd, withState } from "../commands.js";
import { toolError } from "../results.js";
import { defineBuiltin } from "../tool-deps.js";

export const manageJob = defineBuiltin({
  name: "manage_job",
  description: "Get a background job's new output and state, waiting up to 10 s for some; or stop it.",
  inputSchema: {
    type: "object",
    properties: { id: { type: "string" }, action: { type: "string", enum: ["output", "stop"] } },
    required: ["id", "action"],
    additionalProperties: false,
  },
  effect: "change",
  access: () => ({ kind: "none" }),

  async run({ id, action }, { signal }, { commands }) {
    const job = commands.job(id);
    if (!job.ok) return toolError(job.error);
    const { command } = job.value;
    if (action === "stop") {
      await command.stop();
      commands.forgetJob(id);
      return { output: describeEnd({ ...(await command.exit), output: command.takeOutput() }) };
    }
    const output = await commands.awaitOutput(job.value, signal);
    const { exit } = job.value;
    const state = exit ? describeEnd({ ...exit, output }) : withState(output, "still running");
    return { output: [state, ...commands.takeNotes()].join("\n") };
  },
});
