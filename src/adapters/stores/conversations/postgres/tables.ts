// The stored format, which docs/conversations-format.md describes.
import { errorCode } from "../../../base/files/file-failures.js";
import type { Database } from "./database.js";

const VERSION = 1;
const UNDEFINED_TABLE = "42P01";
/** SQL_ASCII stores bytes as they come. Any other encoding lacks some characters. */
const WHOLE_ENCODINGS = ["UTF8", "SQL_ASCII"];

/** Quoted names, ready for a statement. */
export interface Tables {
  readonly format: string;
  readonly conversations: string;
  readonly records: string;
}

/** One namespace of one set of tables. */
export interface Scope {
  readonly database: Database;
  readonly tables: Tables;
  readonly namespace: string;
}

export function tablesOf(prefix: string): Tables {
  return { format: `"${prefix}format"`, conversations: `"${prefix}conversations"`, records: `"${prefix}records"` };
}

/** Creates the tables only if they are missing, so that a user without that right can use them. Throws if unfit. */
export async function prepareTables({ database, tables }: Scope): Promise<void> {
  const readFormat = () =>
    database.query<{ version: number; encoding: string }>(
      `SELECT version, current_setting('server_encoding') AS encoding FROM ${tables.format}`,
    );
  const [format] = await readFormat().catch(async (thrown) => {
    if (errorCode(thrown) !== UNDEFINED_TABLE) throw thrown;
    await database.query(creation(tables));
    return readFormat();
  });
  if (format && format.version > VERSION) {
    throw new Error(`the tables have format version ${format.version}; upgrade indusagi-agent to use them`);
  }
  if (format?.version !== VERSION) {
    throw new Error(`the table ${tables.format} is not this store's; choose another tablePrefix`);
  }
  if (!WHOLE_ENCODINGS.includes(format.encoding)) {
    throw new Error(`the database's encoding, ${format.encoding}, can't hold all text; use a UTF8 database`);
  }
}

/** The lock makes processes that start together take turns. Those that come later find the first table, and stop. */
function creation({ format, conversations, records }: Tables): string {
  return `DO $$ BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('${format}'));
    BEGIN
      CREATE TABLE ${format} (version integer PRIMARY KEY);
    EXCEPTION WHEN duplicate_table THEN
      RETURN;
    END;
    INSERT INTO ${format} VALUES (${VERSION});
    CREATE TABLE ${conversations} (
      namespace text NOT NULL,
      id text NOT NULL,
      writer uuid,
      held_until timestamptz,
      length integer NOT NULL DEFAULT 0,
      bytes bigint NOT NULL DEFAULT 0,
      updated_at timestamptz NOT NULL DEFAULT now(),
      folder text,
      title text,
      latest text,
      PRIMARY KEY (namespace, id)
    ) WITH (fillfactor = 70);
    CREATE INDEX ON ${conversations} (namespace, updated_at);
    CREATE TABLE ${records} (
      namespace text NOT NULL,
      id text NOT NULL,
      position integer NOT NULL,
      writer uuid NOT NULL,
      record text NOT NULL,
      PRIMARY KEY (namespace, id, position),
      FOREIGN KEY (namespace, id) REFERENCES ${conversations} ON DELETE CASCADE
    );
  END $$`;
}
