import { type Job, median, type Row, Skipped } from "./job.js";
import { Site } from "./site.js";

const openSites = new Set<Site>();

export function closeAllSites() {
  return Promise.all([...openSites].map((site) => site.close()));
}

/** The cases take turns, so that a slow spell of the machine falls on all alike. Round 0 only warms them up. */
export async function runJob(job: Job, runs: number): Promise<Row[]> {
  const entries = job.cases.map(({ label, contender = "ours", prepare }) => {
    const row: Row = { label, contender, samples: [], medians: {} };
    return { row, prepare, run: undefined };
  });
  for (let round = 0; round <= runs; round++) {
    for (const entry of entries.filter(({ row }) => !row.skipped && !row.failed)) {
      try {
        entry.run ??= await entry.prepare(await openSite());
        const figures = await entry.run();
        if (round > 0) entry.row.samples.push(figures);
      } catch (error) {
        entry.row[error instanceof Skipped ? "skipped" : "failed"] = error.message;
      }
    }
  }
  await closeAllSites();
  openSites.clear();

  const rows = entries.map(({ row }) => row);
  const measured = rows.filter(({ skipped, failed }) => !skipped && !failed);
  for (const row of measured) {
    for (const name of Object.keys(row.samples[0])) row.medians[name] = median(row.samples.map((one) => one[name]));
  }
  for (const row of measured) Object.assign(row.medians, job.compare?.(row, measured));
  return rows;
}

async function openSite() {
  const site = new Site();
  openSites.add(site);
  await site.serve();
  return site;
}
