import type { Job, Row } from "./job.js";

export function headingOf({ machine, versions, runs }) {
  const programs = Object.entries(versions).map(([name, version]) => `${name} ${version}`);
  return [
    "# Benchmark\n",
    `- ${machine.cores} × ${machine.cpu}, ${machine.memoryGb} GB, ${machine.system}; load ${machine.load} at the start`,
    `- ${programs.join(", ")}`,
    `- Medians of ${runs}, interleaved, after one warm-up. "ms" is a whole process's wall time, and "MB" the peak`,
    "  resident memory of the largest process in its tree. test/bench/README.md has the method.",
  ].join("\n");
}

export function tableOf({ name, work, goal }: Job, rows: Row[]) {
  const measured = rows.filter(({ skipped, failed }) => !skipped && !failed);
  const columns = [...new Set(measured.flatMap(({ medians }) => Object.keys(medians)))];
  const table = markdownTable(
    columns,
    measured.map(({ label, medians }) => [label, ...columns.map((column) => figure(medians[column]))]),
  );
  const notes = rows.flatMap(({ label, skipped, failed }) => {
    if (failed) return `- **Failed:** ${label}: ${failed.trim().replaceAll("\n", "\n  ")}`;
    return skipped ? `- Skipped ${label}: ${skipped}` : [];
  });
  const parts = [`### ${name}`, goal ? `${work} Goal: ${goal}.` : work, measured.length > 0 && table];
  return [...parts, notes.join("\n")].filter(Boolean).join("\n\n");
}

/** Each row is a label, then a cell for each column. */
export function markdownTable(columns, rows) {
  const lines = [["", ...columns], ["---", ...columns.map(() => "--:")], ...rows];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function figure(value) {
  if (value === undefined) return "";
  return value.toLocaleString("en-US", value >= 10 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}
