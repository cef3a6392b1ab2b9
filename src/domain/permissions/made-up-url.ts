import type { Message } from "../../ports/message.js";

/** A page's address is a few words. A longer one, a very long word or the punctuation of code is more likely data. */
const MAX_ADDRESS_CHARS = 160;
const LIKE_DATA = /[a-z\d]{41}|[\s=;{}"<>\\]|%(0[9ad]|2[02]|3[b-e]|5c|7[bd])/i;

/**
 * Whether the model wrote a part of a URL that could carry what it has read: a query, or an address that looks like
 * data. Such a part is not the model's if the user, a file or a page had it first.
 */
export function carriesOwnText(url: string, messages: readonly Message[]): boolean {
  const [, address = "", query] = /^https?:\/\/([^?#]*)(\?[^#]+)?/i.exec(url.trim()) ?? [];
  // A letter of another script takes up to nine characters once it is escaped.
  const letters = address.replace(/%[89ab][\da-f]/gi, "").replace(/%[\da-f]{2}/gi, "_").length;
  const isLikeData = letters > MAX_ADDRESS_CHARS || LIKE_DATA.test(address);
  return (isLikeData && isMadeUp(address, address, messages)) || (!!query && isMadeUp(query, query.slice(1), messages));
}

/** `core` is what counts as the model's having written `part`, in whatever call. */
function isMadeUp(part: string, core: string, messages: readonly Message[]): boolean {
  const forms = [part, part.replaceAll("&", "&amp;"), part.replaceAll("_", "\\_")];
  const holdsPart = (text: string) => forms.some((form) => text.includes(form));
  const first = messages.find(({ blocks }) =>
    blocks.some((block) => {
      if (block.kind === "tool_call") return JSON.stringify(block.input).includes(JSON.stringify(core).slice(1, -1));
      return block.kind !== "image" && holdsPart(block.kind === "tool_result" ? block.output : block.text);
    }),
  );
  return (first?.role ?? "assistant") === "assistant";
}
