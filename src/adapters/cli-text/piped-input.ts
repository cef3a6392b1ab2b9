import { fstatSync } from "node:fs";
import type { Readable } from "node:stream";
import { decodeForReading, looksBinary } from "../../domain/files/encoding.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import { formatBytes } from "../../domain/text/amounts.js";
import type { Result } from "../../ports/result.js";
import { MAX_INPUT_BYTES } from "./stream-source.js";

const SILENCE_TIMEOUT_MS = 1000;

/**
 * All of standard input. When it is only `optional`, a terminal is not read, and a silent socket times out, because
 * programs that start us often leave one open. A file or a shell's pipe is always read to its end.
 */
export async function readPipedInput(
  streams: { readonly stdin: Readable },
  optional: boolean,
  notify: (text: string) => void,
): Promise<Result<string>> {
  const kind = fstatSync(0);
  if (optional && !kind.isFile() && !kind.isFIFO() && !kind.isSocket()) return ok("");
  const { stdin } = streams;
  const chunks: Buffer[] = [];
  let size = 0;
  let gaveUp = false;
  const timer = setTimeout(() => {
    gaveUp = optional && kind.isSocket() && size === 0;
    notify(
      gaveUp
        ? "Standard input stayed silent, so it was ignored. Pass - to wait for it."
        : "Reading standard input to its end...",
    );
    if (gaveUp) stdin.destroy();
  }, SILENCE_TIMEOUT_MS);
  try {
    for await (const chunk of stdin) {
      size += chunk.length;
      if (size > MAX_INPUT_BYTES)
        return fail(`standard input is over ${formatBytes(MAX_INPUT_BYTES)}. Save it, and name the file.`);
      chunks.push(chunk);
    }
  } catch (thrown) {
    if (!gaveUp) return fail(`can't read standard input: ${messageOf(thrown)}`);
  } finally {
    clearTimeout(timer);
  }
  const bytes = Buffer.concat(chunks);
  return looksBinary(bytes)
    ? fail("standard input is not text. Save it, and name the file.")
    : ok(decodeForReading(bytes));
}
