import { parseJson } from "../../../../domain/json.js";
import type { ConversationStore, ConversationSummary } from "../../../../ports/conversation.js";
import type { Scope } from "./tables.js";

/** As text, because a program may have told `pg` how to parse big numbers and dates. */
export const SIZE_AND_AGE = "bytes::text, (extract(epoch FROM updated_at) * 1000)::text AS updated_ms";

export interface SizeAndAge {
  readonly bytes: string;
  readonly updated_ms: string;
}

interface Row extends SizeAndAge {
  readonly id: string;
  readonly folder: string | null;
  readonly title: string | null;
  readonly latest: string | null;
}

export function sizeAndAgeOf(row: SizeAndAge): { updatedAt: number; bytes: number } {
  return { updatedAt: Number(row.updated_ms), bytes: Number(row.bytes) };
}

export async function listConversations(
  { database, tables, namespace }: Scope,
  { folder, limit = Infinity }: Parameters<ConversationStore["list"]>[0] = {},
): Promise<ConversationSummary[]> {
  const rows = await database.query<Row>(
    `SELECT id, folder, title, latest, ${SIZE_AND_AGE} FROM ${tables.conversations}
     WHERE namespace = $1 AND length > 0 AND ($2::text IS NULL OR folder = $2)
     ORDER BY updated_at DESC, id DESC
     LIMIT $3`,
    [namespace, JSON.stringify(folder), limit < Number.MAX_SAFE_INTEGER ? Math.max(Math.floor(limit), 0) : null],
  );
  return rows.flatMap(summaryOf);
}

function summaryOf(row: Row): ConversationSummary[] {
  const [folder, title, latest] = [row.folder, row.title, row.latest].map(textOf);
  if (folder === undefined || title === undefined) return [];
  return [{ id: row.id, folder, title, ...(latest && { latest }), ...sizeAndAgeOf(row) }];
}

function textOf(json: string | null): string | undefined {
  const value = parseJson(json ?? "null");
  return typeof value === "string" ? value : undefined;
}
