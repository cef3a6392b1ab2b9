import { imagesOf } from "../../domain/conversation/images.js";
import { longestSide } from "../../domain/files/image.js";
import { parseJson } from "../../domain/json.js";
import type { ImageBlock, Message } from "../../ports/message.js";

const NO_VISION =
  /not support\w*[^.]{0,20}(image|vision|multimodal)|(image|vision)[^.]{0,30}(not|only) supported|not a multimodal/i;
const MAX_SIDE = /(\d+)(?: ?x ?\d+)? ?(?:pixels|px)\b/i;
const MAX_MEGABYTES = /([\d.]+) ?Mi?B\b/i;
const MAX_COUNT =
  /(?:at most|up to|maximum of|limit of|more than) (\d+) image|too many images.*?(?:limit|maximum|max|>)\D{0,20}(\d+)/i;
const POSITION = /\b(?:messages|input|contents)(?:\.\w+|\[\d+\])+/;

/** The images that a refusal is about, by the limit or the place in the request that it names. Empty if it names none. */
export function refusedImages(
  refusal: string,
  messages: readonly Message[],
  request: Buffer | undefined,
): ImageBlock[] {
  const images = imagesOf(messages);
  if (NO_VISION.test(refusal)) return images;
  const numberIn = (pattern: RegExp) => Number(pattern.exec(refusal)?.slice(1).find(Boolean) ?? Infinity);
  const candidates = [
    images.filter((image) => longestSide(image) > numberIn(MAX_SIDE)),
    images.filter(({ data }) => data.length > numberIn(MAX_MEGABYTES) * 2 ** 20),
    images.slice(0, Math.max(images.length - numberIn(MAX_COUNT), 0)),
  ];
  const overLimit = candidates.find((found) => found.length > 0);
  if (overLimit) return overLimit;
  const part = partAt(POSITION.exec(refusal)?.[0], request);
  return images.filter(({ data }) => part.includes(data));
}

/** The JSON at a path such as `messages.2.content[1]`. A segment that the request lacks names a union variant. */
function partAt(path: string | undefined, request: Buffer | undefined): string {
  if (!path || !request) return "";
  const steps = path.match(/\w+/g) ?? [];
  const part = steps.reduce((node, step) => Object(node)[step] ?? node, parseJson(request.toString()));
  return JSON.stringify(part);
}
