export interface PostgresStoreOptions {
  /** Whose conversations these are. A store can't list, read or open those of another namespace. */
  readonly namespace?: string;
  /** What the tables' names start with: `indusagi_` by default. */
  readonly tablePrefix?: string;
  /** How long a process that has died or stalled keeps its conversations from others: 5,000 by default. */
  readonly leaseMs?: number;
}

/** The prefix goes into statements, and Postgres cuts a name at 63 bytes. */
const TABLE_PREFIX = /^[a-z_][a-z0-9_]{0,39}$/;
const MAX_NAMESPACE_LENGTH = 256;
const MIN_LEASE_MS = 500;
const MAX_LEASE_MS = 3_600_000;

/** Fills in the defaults. Throws for an unknown option too, since a misspelt `namespace` would mix tenants. */
export function checkedOptions(options: PostgresStoreOptions): Required<PostgresStoreOptions> {
  const { namespace, tablePrefix = "indusagi_", leaseMs = 5000, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`postgresStore takes namespace, tablePrefix and leaseMs, but not ${unknown}`);
  if (namespace !== undefined && !isNamespace(namespace)) {
    throw new TypeError(`namespace must be 1 to ${MAX_NAMESPACE_LENGTH} characters, with no NUL or lone surrogate`);
  }
  if (!TABLE_PREFIX.test(tablePrefix)) {
    throw new TypeError('tablePrefix must be 1 to 40 lower-case letters, digits and "_", and not start with a digit');
  }
  if (!Number.isInteger(leaseMs) || leaseMs < MIN_LEASE_MS || leaseMs > MAX_LEASE_MS) {
    throw new TypeError(`leaseMs must be a whole number from ${MIN_LEASE_MS} to ${MAX_LEASE_MS}`);
  }
  return { namespace: namespace ?? "", tablePrefix, leaseMs };
}

/** Lone surrogates would all be stored as the same character, which would give two tenants one namespace. */
function isNamespace(name: unknown): boolean {
  if (typeof name !== "string" || name === "") return false;
  return name.length <= MAX_NAMESPACE_LENGTH && name.isWellFormed() && !name.includes("\0");
}
