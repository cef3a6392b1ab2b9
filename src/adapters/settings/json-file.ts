import { fail } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import { type FileProblem, readTextFile } from "../base/files/text-file.js";

/** Reads JSON as people type it: with a BOM, CRLF, comments or trailing commas. */
export async function readJsonFile(path: string): Promise<Result<unknown, FileProblem>> {
  const text = readTextFile(path);
  if (!text.ok) return text;
  const { parseJsonc } = await import("./parse-jsonc.js");
  const parsed = parseJsonc(text.value, path);
  if (!parsed.ok) return fail({ missing: false, message: parsed.error });
  return parsed.value === undefined ? fail({ missing: false, message: `${path} is empty` }) : parsed;
}
