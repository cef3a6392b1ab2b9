import { createHash } from "node:crypto";
import { isObject } from "../../domain/json.js";
import { fail, ok } from "../../domain/result.js";
import { head, oneLine } from "../../domain/text/clip.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { ProtocolClient, ServerTool, ToolList } from "./protocol.js";
import { repairedSchema } from "./tool-schema.js";

const MAX_PAGES = 200;
const MAX_DESCRIPTION_LENGTH = 4096;
/** The tool names that every provider accepts. */
const LEGAL_NAME = /^[A-Za-z_][\w-]{0,63}$/;
const HASH_LENGTH = 8;

/** Validates each tool separately. The SDKs' `listTools` rejects a whole page for one odd entry. */
export async function listTools(client: ProtocolClient): Promise<ToolList> {
  const tools = new Map<string, ServerTool>();
  const problems = new Set<string>();
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;

  while (client.hasTools() && !cursors.has(cursor)) {
    if (cursors.size === MAX_PAGES) {
      problems.add(`only the first ${MAX_PAGES} pages of its tools were read`);
      break;
    }
    cursors.add(cursor);
    const page = await client.listPage(cursor);
    for (const entry of [page.tools].flat().filter(isObject).filter(isDirectlyCallable)) {
      const tool = readTool(entry);
      if (tool.ok) tools.set(tool.value.name, tool.value);
      else problems.add(tool.error);
    }
    cursor = typeof page.nextCursor === "string" && page.nextCursor !== "" ? page.nextCursor : undefined;
  }
  return { tools: [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), problems: [...problems] };
}

/** A tool that requires the protocol's experimental tasks can't be called, since we don't announce them. */
function isDirectlyCallable({ execution }: JsonObject): boolean {
  return !(isObject(execution) && execution.taskSupport === "required");
}

function readTool({ name, title, description, inputSchema, annotations }: JsonObject): Result<ServerTool> {
  if (typeof name !== "string" || name === "") return fail("a tool without a name was left out");
  const schema = repairedSchema(inputSchema);
  if (!schema.ok) return fail(`the tool ${oneLine(name, 80)} was left out, because ${schema.error}`);
  const text = [description, title].find((value) => typeof value === "string" && value !== "") ?? name;
  return ok({
    name,
    description: head(String(text), MAX_DESCRIPTION_LENGTH).toWellFormed(),
    inputSchema: schema.value,
    readOnly: isObject(annotations) && annotations.readOnlyHint === true,
    destructive: isObject(annotations) && annotations.destructiveHint === true && annotations.readOnlyHint !== true,
  });
}

/**
 * `<server>__<tool>` where that is legal and can be read only one way; otherwise a legal form that ends in a hash.
 * It depends on nothing else, so a name never moves to another tool when a list changes.
 */
export function toolName(server: string, tool: string): string {
  const plain = `${server}__${tool}`;
  if (LEGAL_NAME.test(plain) && plain.indexOf("__") === server.length) return plain;
  const identity = JSON.stringify([server, tool]);
  const hash = createHash("sha256").update(identity).digest("hex");
  const legal = plain.replace(/[^\w-]/g, "_").replace(/^(?=[\d-])/, "_");
  return `${legal.slice(0, 63 - HASH_LENGTH)}_${hash.slice(0, HASH_LENGTH)}`;
}
