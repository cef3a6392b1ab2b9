import { describeEnd } from "../commands.js";
import { toolError } from "../pipeline.js";
import { defineBuiltin } from "../workbench.js";

export const manageJob = defineBuiltin({
  name: "manage_job",
  description: "Get a background job's new output and state, or stop it.",
  inputSchema: {
    type: "object",
    properties: { id: { type: "string" }, action: { type: "string", enum: ["output", "stop"] } },
    required: ["id", "action"],
    additionalProperties: false,
  },
  effect: "change",
  access: () => ({ kind: "none" }),

  async run({ id, action }, _context, { commands }) {
    const job = commands.job(id);
    if (!job.ok) return toolError(job.error);
    const { command } = job.value;
    if (action === "stop") {
      await command.stop();
      commands.forgetJob(id);
    }
    const exit = action === "stop" ? await command.exit : job.value.exit;
    const output = command.takeOutput();
    return { output: exit ? describeEnd({ ...exit, output }) : `${output}\n[still running]`.trimStart() };
  },
});
