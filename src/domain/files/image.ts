import type { ImageBlock } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { formatBytes } from "../text/amounts.js";
import { byteString, bytesOf } from "./encoding.js";

/** Five megabytes once in base64, the strictest provider's limit. */
export const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_SIDE = 8000;

type Size = readonly [width: number, height: number];

interface Format {
  readonly mediaType: ImageBlock["mediaType"];
  matches(start: string): boolean;
  /** Throws a RangeError if the header is cut short. */
  size(view: DataView): Size;
}

const FORMATS: readonly Format[] = [
  {
    mediaType: "image/png",
    matches: (start) => start.startsWith("\x89PNG\r\n\x1a\n") && start.startsWith("IHDR", 12),
    size: (view) => [view.getUint32(16), view.getUint32(20)],
  },
  { mediaType: "image/jpeg", matches: (start) => start.startsWith("\xff\xd8\xff"), size: jpegSize },
  {
    mediaType: "image/gif",
    matches: (start) => /^GIF8[79]a/.test(start),
    size: (view) => [view.getUint16(6, true), view.getUint16(8, true)],
  },
  {
    mediaType: "image/webp",
    matches: (start) => start.startsWith("RIFF") && start.startsWith("WEBPVP8", 8),
    size: webpSize,
  },
];

/** Judged by the first bytes, never by the file's name. */
export function looksLikeImage(start: Uint8Array): boolean {
  return formatOf(start) !== undefined;
}

export function imageBlock(bytes: Uint8Array): Result<ImageBlock> {
  const mediaType = usableType(bytes);
  return mediaType.ok ? ok({ kind: "image", mediaType: mediaType.value, data: btoa(byteString(bytes)) }) : mediaType;
}

/** Checks an image that a tool made, and corrects its type. */
export function checkEncodedImage(image: ImageBlock): Result<ImageBlock> {
  if (image.data.length * 0.75 > MAX_IMAGE_BYTES + 2) return fail(tooLarge(image.data.length * 0.75));
  try {
    const mediaType = usableType(bytesOf(atob(image.data)));
    return mediaType.ok ? ok({ ...image, mediaType: mediaType.value }) : mediaType;
  } catch {
    return fail("it is not base64");
  }
}

/** In pixels. */
export function longestSide({ data }: ImageBlock): number {
  const bytes = bytesOf(atob(data));
  const format = formatOf(bytes);
  return format ? Math.max(...sizeOf(format, bytes)) : 0;
}

export function tooLarge(bytes: number): string {
  return `it is ${formatBytes(bytes)}, and an image may be ${formatBytes(MAX_IMAGE_BYTES)} at most; scale it down`;
}

function formatOf(bytes: Uint8Array): Format | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 16));
  return FORMATS.find((format) => format.matches(start));
}

function usableType(bytes: Uint8Array): Result<ImageBlock["mediaType"]> {
  const format = formatOf(bytes);
  if (!format) return fail("it is not a PNG, JPEG, GIF or WebP image");
  const [width, height] = sizeOf(format, bytes);
  if (width === 0 || height === 0) return fail(`its ${format.mediaType} header is damaged`);
  if (Math.max(width, height) <= MAX_IMAGE_SIDE) return ok(format.mediaType);
  return fail(`it is ${width}×${height} pixels, and a side may be ${MAX_IMAGE_SIDE} at most; scale it down`);
}

function sizeOf(format: Format, bytes: Uint8Array): Size {
  try {
    return format.size(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  } catch {
    return [0, 0];
  }
}

function jpegSize(view: DataView): Size {
  const tableMarkers = [0xc4, 0xc8, 0xcc];
  for (let at = 2; view.getUint8(at) === 0xff; ) {
    const marker = view.getUint8(at + 1);
    const startsFrame = marker >> 4 === 0xc && !tableMarkers.includes(marker);
    if (startsFrame) return [view.getUint16(at + 7), view.getUint16(at + 5)];
    at += marker === 0xff ? 1 : 2 + view.getUint16(at + 2);
  }
  return [0, 0];
}

function webpSize(view: DataView): Size {
  const variant = String.fromCharCode(view.getUint8(15));
  if (variant === "X") return [(view.getUint32(24, true) & 0xffffff) + 1, (view.getUint32(26, true) >>> 8) + 1];
  if (variant !== "L") return [view.getUint16(26, true) & 0x3fff, view.getUint16(28, true) & 0x3fff];
  const bits = view.getUint32(21, true);
  return [(bits & 0x3fff) + 1, ((bits >>> 14) & 0x3fff) + 1];
}
