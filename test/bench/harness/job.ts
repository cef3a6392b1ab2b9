import type { Site } from "./site.js";

/** What one run measured, by column heading. */
export type Figures = Record<string, number>;

/** One row of a job's table. */
export interface Case {
  label: string;
  /** The name that `--only` knows. `ours` if absent. */
  contender?: string;
  /** Sets the scene, untimed, and gives the function that runs once. That function throws unless the work was done. */
  prepare(site: Site): Run | Promise<Run>;
}

export type Run = () => Promise<Figures>;

export interface Job {
  name: string;
  work: string;
  goal?: string;
  cases: Case[];
  /** More columns for a row, from its medians and the other rows'. */
  compare?(row: Row, rows: Row[]): Figures;
}

export interface Row {
  label: string;
  contender: string;
  samples: Figures[];
  medians: Figures;
  skipped?: string;
  failed?: string;
}

/** Thrown by `prepare` when this machine can't run the case. */
export class Skipped extends Error {}

export function check(condition, problem) {
  if (!condition) throw new Error(problem);
}

export function checkHolds(text, wanted, where) {
  check(text.includes(wanted), `${where} lacks "${wanted}", and ends: ${String(text).slice(-400)}`);
}

export function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function grouped(number) {
  return number.toLocaleString("en-US");
}
