import fc from "fast-check";

/** The same fractions from 0 to 1 on every run. */
export function seededFractions(seed, count) {
  return fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: count }).map((number) => number / 10_000);
}

/** The way to each value inside a JSON value. */
function placesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[key], ...placesIn(value[key]).map((rest) => [key, ...rest])]);
}

/** Copies of a JSON value in which one value, anywhere inside it, is missing or is something else. */
export function damaged(whole) {
  const junk = fc.constantFrom(undefined, null, -1, 0.5, 1e308, "", "x", "__proto__", true, [], [null], {});
  return fc.tuple(fc.constantFrom(...placesIn(whole)), junk).map(([place, value]) => {
    const copy = structuredClone(whole);
    place.slice(0, -1).reduce((inner, key) => inner[key], copy)[place.at(-1)] = value;
    return JSON.parse(JSON.stringify(copy));
  });
}
