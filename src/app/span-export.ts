import { exportSettings } from "../adapters/telemetry/export-settings.js";
import { messageOf } from "../domain/result.js";
import { printable } from "../domain/text/printable.js";
import type { OutputSink } from "../ports/io.js";
import { resolveVersion } from "./version.js";

/**
 * Does a command's work, and exports its spans if the process's own environment asks for that. No setting has a say,
 * so a project can't send them anywhere. A failure to export is a warning, and never the command's failure.
 */
export async function withSpanExport<T>(command: string, output: OutputSink, work: () => Promise<T>): Promise<T> {
  const warn = (problem: string) => void output.writeError(`warning: tracing: ${printable(problem)}\n`);
  const settings = exportSettings(process.env);
  if (!settings.ok) warn(settings.error);
  if (!settings.ok || !settings.value) return work();

  const { startExport } = await import("../adapters/telemetry/otlp-export.js");
  const service = { name: command, version: resolveVersion() };
  const spans = await startExport(settings.value, service).catch((thrown) => warn(messageOf(thrown)));
  try {
    return await work();
  } finally {
    const closed = await spans?.close();
    if (closed && !closed.ok) warn(closed.error);
  }
}
