import fc from "fast-check";

/** The same fractions from 0 to 1 on every run. */
export function seededFractions(seed, count) {
  return fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: count }).map((number) => number / 10_000);
}
