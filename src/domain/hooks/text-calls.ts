import { fail, ok } from "../result.js";
import type { RunHook } from "../run/run-hook.js";

const MAX_CORRECTIONS = 2;

/** How the chat templates of open models begin a call, up to the tool's name. */
const CALL_MARKUP =
  /(?:<[|｜]?(?:DSML[|｜])?(?:\w+:)?(?:tool[_▁]calls?|function|invoke|python_tag)|\[TOOL_(?:CALLS|REQUEST)\]|\bto=functions\.)[\s\S]{0,200}/gi;
/** An answer that is nothing but a call's JSON, perhaps in a code fence. */
const BARE_CALL =
  /^\s*(?:```\w*\s*)?[[\s]*(\{\s*"(?:name|tool|function)"\s*:[\s\S]{0,100}?"(?:arguments|parameters)"\s*:)[\s\S]*[}\]]\s*(?:```\s*)?$/;
const QUOTED = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))|`[^`\n]+`|^ {0,3}>.*$/gm;

/**
 * Catches an answer that is really a call which the server failed to parse. Such text never runs, because it can't be
 * told from an example for sure. The model is asked to make a real call.
 */
export const textCalls: RunHook = {
  async beforeSettle(answer, corrections, { state }) {
    const written = BARE_CALL.exec(answer)?.slice(1) ?? answer.replace(QUOTED, "").match(CALL_MARKUP) ?? [];
    const tool = state.tools.find(({ name }) => written.some((text) => text.match(/[\w-]+/g)?.includes(name)));
    if (!tool) return ok(undefined);
    if (corrections < MAX_CORRECTIONS) {
      return ok(
        `You wrote a call to ${tool.name} as text, so nothing ran. Make it a real tool call. ` +
          "If it was only an example, say so, and put it in a code fence.",
      );
    }
    const message =
      "the model keeps writing its tool calls as text, so none ran. Turn on the server's tool parser " +
      "(llama-server: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or use another model.";
    return fail({ kind: "model_failed", message });
  },
};
