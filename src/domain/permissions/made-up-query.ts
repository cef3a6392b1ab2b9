import type { Message } from "../../ports/message.js";

/**
 * Whether a URL has a query that the model wrote itself, and that could thus carry anything that it has read. A query
 * is not the model's if the user, a file or a page had it first.
 */
export function hasMadeUpQuery(url: string, messages: readonly Message[]): boolean {
  const query = /^https?:\/\/[^?#]*\?([^#]+)/i.exec(url.trim())?.[1];
  if (query === undefined) return false;
  const forms = [query, query.replaceAll("&", "&amp;"), query.replaceAll("_", "\\_")];
  const holdsQuery = (text: string) => forms.some((form) => text.includes(`?${form}`));
  const first = messages.find(({ blocks }) =>
    blocks.some((block) => {
      if (block.kind === "tool_call") return JSON.stringify(block.input).includes(query);
      return block.kind !== "image" && holdsQuery(block.kind === "tool_result" ? block.output : block.text);
    }),
  );
  return (first?.role ?? "assistant") === "assistant";
}
