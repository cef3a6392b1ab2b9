import { parseHtmlInSlices } from "./html.js";
import { lighten } from "./markdown-pieces.js";
import { absolute, createConverter } from "./markdown-rules.js";
import { TimeSlices } from "./time-slices.js";

const TIME_LIMIT_MS = 30_000;

/** Rejects once the signal has fired or the time is up. */
export async function markdownOf(
  html: string,
  url: string,
  signal: AbortSignal,
  limitMs = TIME_LIMIT_MS,
): Promise<string> {
  const slices = new TimeSlices(signal, limitMs);
  const document = await parseHtmlInSlices(html, slices);
  const { body, title } = document;
  const heading = title && !document.querySelector("h1") ? `# ${title}` : "";
  if (!body) return heading;
  const declaredBase = document.querySelector("base[href]")?.getAttribute("href");
  const turndown = createConverter(absolute(declaredBase, url) ?? url);
  await lighten(body, turndown, slices);
  return [heading, turndown.turndown(body).trim()].filter(Boolean).join("\n\n");
}
