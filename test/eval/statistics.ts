const Z_95 = 1.959964;

export const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
export const mean = (values: number[]) => sum(values) / values.length;

/** Wilson's 95% interval for a share that was seen in `size` independent trials. */
export function wilsonInterval(share: number, size: number) {
  const weight = Z_95 ** 2 / size;
  const middle = (share + weight / 2) / (1 + weight);
  const reach = Math.sqrt(weight * (share * (1 - share) + weight / 4)) / (1 + weight);
  return [Math.max(0, middle - reach), Math.min(1, middle + reach)];
}

/**
 * The exact two-sided p-value of paired whole-number differences: the chance of a total at least this far from zero, if
 * each were as likely to have had the other sign. For differences of 1, 0 and -1 it is McNemar's exact test.
 */
export function signFlipTest(differences: number[]) {
  let chances = new Map([[0, 1]]);
  for (const difference of differences) {
    const next = new Map<number, number>();
    for (const [total, chance] of chances) {
      for (const reached of [total + difference, total - difference])
        next.set(reached, (next.get(reached) ?? 0) + chance / 2);
    }
    chances = next;
  }
  const seen = Math.abs(sum(differences));
  return sum([...chances].filter(([total]) => Math.abs(total) >= seen).map(([, chance]) => chance));
}
