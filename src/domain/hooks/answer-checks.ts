import { fail, ok } from "../result.js";
import type { RunHook } from "../run/run-hook.js";

const MAX_CORRECTIONS = 2;

/** How open models begin a call, with enough of what follows to hold the tool's name. */
const CALL_MARKUP = new RegExp(
  `(?:${[
    /<[|｜]?(?:DSML[|｜])?(?:\w+:)?(?:tool[_▁]calls?|tools>|python_tag|function=|function_calls?>|(?:function|invoke) name=)/,
    /\[TOOL_(?:CALLS|REQUEST)\]|\bto=functions\./,
    /^\[(?=\w+\(\w+=)/,
    /^\[?\{(?=[\s\S]{0,200}?"(?:arguments|parameters)"\s*:)/,
  ]
    .map(({ source }) => source)
    .join("|")})[\\s\\S]{0,200}`,
  "gm",
);
const PATCH = /^\*\*\* Begin Patch$/m;
/** An answer that is one block of JSON and nothing else is no example. */
const ONLY_JSON = /^```(?:json)?\n([[{][^`]*)```$/;
const QUOTED = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))|`[^`\n]+`|^ {0,3}>.*$/gm;

/**
 * Catches an answer that is really a call which the server failed to parse. Such text never runs, because it can't be
 * told from an example for sure. The model is asked to make a real call.
 */
const textCalls: RunHook = {
  async beforeSettle(answer, corrections, { state }) {
    const unquoted = ONLY_JSON.exec(answer.trim())?.[1] ?? answer.replace(QUOTED, "");
    const written = [
      ...(unquoted.match(/^<\w+>$/gm) ?? []),
      ...(unquoted.match(CALL_MARKUP) ?? []),
      ...(PATCH.test(unquoted) ? ["apply_patch"] : []),
    ];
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

/** Small models sometimes stop without a word, which must not pass for success. */
const emptyAnswer: RunHook = {
  async beforeSettle(answer, objections) {
    if (answer.trim() !== "") return ok(undefined);
    if (objections === 0) return ok("Your reply was empty. Go on with the task, or give your answer.");
    const message = "the model gave an empty reply twice. Try again, or use another model.";
    return fail({ kind: "model_failed", message });
  },
};

/** The checks that every answer passes, ahead of the user's hooks. */
export const ANSWER_CHECKS = [emptyAnswer, textCalls];
