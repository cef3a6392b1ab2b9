import { clipMiddle, head } from "../../text/clip.js";
import { MAX_RESULT_CHARS, toolError } from "../results.js";
import { defineBuiltin } from "../tool-deps.js";

const MAX_PAGE_CHARS = MAX_RESULT_CHARS - 2000;

export const webFetch = defineBuiltin({
  name: "web_fetch",
  description: "Fetch an http(s) page as Markdown.",
  inputSchema: {
    type: "object",
    properties: { url: { type: "string" } },
    required: ["url"],
    additionalProperties: false,
  },
  effect: "read",
  access: ({ url }) => ({ kind: "network", url }),

  async run({ url }, { signal, permit }, { web, mask }) {
    const page = await web.fetch(url, (target) => permit({ kind: "network", url: target, isPrivate: true }), signal);
    if (!page.ok) return toolError(`Can't fetch ${head(url, 500)}: ${page.error}`);
    const text = clipMiddle(
      mask.apply(page.value.markdown),
      MAX_PAGE_CHARS,
      "To see it all, download it with a command",
    );
    return { output: page.value.url === new URL(url).href ? text : `[redirected to ${page.value.url}]\n${text}` };
  },
});
