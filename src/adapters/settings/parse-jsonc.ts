import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { isObject } from "../../domain/json.js";
import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import { revealed } from "../../domain/text/printable.js";
import type { Result } from "../../ports/result.js";

/**
 * Parses JSON with comments and trailing commas. Text that holds only comments and spaces gives undefined.
 * A key that is given twice is refused, unless `mergesRepeats` is set for the file of a program that accepts it.
 */
export function parseJsonc(text: string, path: string, { mergesRepeats = false } = {}): Result<unknown> {
  const refuse = (offset: number, cause: string) => fail(`${path}, ${position(text, offset)}: ${cause}`);
  try {
    const errors: ParseError[] = [];
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first) return refuse(first.offset, `not valid JSON (${words(printParseErrorCode(first.error))})`);

    const repeats: Node[] = [];
    const value = tree && build(tree, repeats);
    const [key] = mergesRepeats ? [] : repeats;
    return key ? refuse(key.offset, `"${revealed(oneLine(key.value, 80))}" is given twice; keep one`) : ok(value);
  } catch (thrown) {
    if (thrown instanceof RangeError) return fail(`${path} is nested too deeply`);
    throw thrown;
  }
}

/** Collects repeated keys, since letting the last one win would silently lose the first. */
function build(node: Node, repeats: Node[]): unknown {
  const children = node.children ?? [];
  if (node.type === "array") return children.map((child) => build(child, repeats));
  if (node.type !== "object") return node.value;

  const entries = new Map<string, unknown>();
  for (const property of children) {
    const [key, value] = property.children as [Node, Node];
    if (entries.has(key.value) && key.value !== "//") repeats.push(key);
    entries.set(key.value, merged(entries.get(key.value), build(value, repeats)));
  }
  return Object.fromEntries(entries);
}

function merged(first: unknown, second: unknown): unknown {
  if (Array.isArray(first) && Array.isArray(second)) return [...first, ...second];
  if (!isObject(first) || !isObject(second)) return second;
  const overlaid = Object.entries(second).map(([key, value]) => [key, merged(first[key], value)]);
  return { ...first, ...Object.fromEntries(overlaid) };
}

function position(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

function words(code: string): string {
  return code.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
}
