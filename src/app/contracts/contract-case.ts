import { fail } from "node:assert/strict";
import type { Result } from "../../ports/result.js";

/** One rule of a port, for any test framework: `for (const { name, run } of cases) test(name, run)`. */
export interface ContractCase {
  readonly name: string;
  /** Rejects if the adapter breaks the rule. */
  run(): Promise<void>;
}

/** Rules by name. Each is given a subject of its own. */
export type Rules<Subject> = Readonly<Record<string, (subject: Subject) => Promise<void>>>;

export function casesOf<Subject>(rules: Rules<Subject>, make: () => Subject | Promise<Subject>): ContractCase[] {
  return Object.entries(rules).map(([name, rule]) => ({ name, run: async () => rule(await make()) }));
}

export function succeeded<T>(result: Result<T, unknown>): T {
  return result.ok ? result.value : fail(`expected success, got ${JSON.stringify(result.error)}`);
}

export function failed<E>(result: Result<unknown, E>): E {
  return result.ok ? fail("expected a failure, got success") : result.error;
}
