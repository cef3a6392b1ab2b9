import type { Tool } from "../../../ports/tool.js";
import { ASK_TOOL } from "../../conversation/pruning.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import type { Questions } from "../../run/questions.js";
import { userAnswered } from "../../text/result-wording.js";
import { defineTool } from "../define-tool.js";

export function askUser(questions: Questions, mask: SecretMask): Tool {
  return defineTool({
    name: ASK_TOOL,
    description: "Ask the user to decide something that you can't find out. They may also type another answer.",
    inputSchema: {
      type: "object",
      properties: {
        question: { type: "string", minLength: 1 },
        options: { type: "array", items: { type: "string" }, maxItems: 8 },
      },
      required: ["question"],
      additionalProperties: false,
    },
    // It changes nothing, but the calls after it must wait for the answer.
    effect: "change",
    access: () => ({ kind: "none" }),
    async run(input, { signal }) {
      const { question, options = [] } = mask.applyDeep(input);
      const answer = await questions.ask(question, options, signal);
      return { output: userAnswered(answer) };
    },
  });
}
