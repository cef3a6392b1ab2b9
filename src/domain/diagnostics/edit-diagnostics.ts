import type { Clock } from "../../ports/clock.js";
import type { Comparison, Diagnostic, ErrorChecker, FileEdit, LanguageServers } from "../../ports/diagnostics.js";
import type { FileSystem } from "../../ports/files.js";
import type { Result } from "../../ports/result.js";
import type { ToolResult } from "../../ports/tool.js";
import { unlessAborted, withinTime } from "../abort.js";
import { decodeForReading } from "../files/encoding.js";
import { isInside } from "../paths.js";
import type { Gate } from "../permissions/gate.js";
import { ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { CheckedCall, RunHook } from "../run/run-hook.js";
import { oneLine } from "../text/clip.js";
import { type EditCause, newErrorsHeading } from "../text/result-wording.js";
import { describeErrors, errorsBeyond } from "./new-errors.js";
import type { SandboxedOwner } from "./server-owner.js";

/** The longest that one step waits for servers, however many edits it makes. */
const STEP_WAIT_MS = 2000;
const LATE_ERRORS_SHOWN = 3;
const MAX_FILE_BYTES = 2 ** 20;

export interface DiagnosticsDeps {
  readonly servers: LanguageServers;
  readonly owner: SandboxedOwner;
  readonly gate: Pick<Gate, "realPathOf">;
  readonly files: FileSystem;
  readonly clock: Clock;
  readonly folder: string;
}

/** Tells the model of the errors that its edits caused: in the edit's result, or else before its next step. */
export class EditDiagnostics implements RunHook {
  #checker: Promise<ErrorChecker> | undefined;
  /** The files that the present call is about to change, as they were. */
  #originals: FileEdit[] = [];
  #unreported: Diagnostic[] = [];
  readonly #checks = new Set<Promise<void>>();
  #waitLeftMs = STEP_WAIT_MS;

  constructor(private readonly deps: DiagnosticsDeps) {}

  async beforeStep(run: Run): Promise<void> {
    this.#originals = [];
    this.#waitLeftMs = STEP_WAIT_MS;
    const report = await this.#takeLateReport(run);
    if (report) await run.tell(report);
  }

  async beforeTool({ access, partOf }: CheckedCall): Promise<undefined> {
    if (!partOf) this.#originals = [];
    if (access.kind !== "write") return;
    const { gate, owner, servers } = this.deps;
    const path = await gate.realPathOf(access);
    if (!path.ok || !isInside(path.value, owner.project)) return;
    this.#checker ??= servers.open(owner);
    if (!(await this.#checker).covers(path.value)) return;
    const before = await this.#textOf(path.value);
    if (before.ok) this.#originals.push({ path: path.value, before: before.value });
  }

  /** A patch's files are checked together, at the first of its parts. */
  async afterTool(_call: CheckedCall, { isError }: ToolResult, run: Run): Promise<string | undefined> {
    const originals = new Map(this.#originals.splice(0).map(({ path, before }) => [path, before]));
    const edits: FileEdit[] = [];
    for (const [path, before] of isError ? [] : originals) {
      const after = await this.#textOf(path);
      if (after.ok && after.value !== before) edits.push({ path, before, after: after.value });
    }
    if (edits.length === 0 || !this.#checker) return undefined;

    const isBehind = this.#checks.size > 0;
    const check = (await this.#checker).compare(edits).then((comparisons) => {
      for (const comparison of comparisons) this.#take(comparison);
      this.#checks.delete(check);
    });
    this.#checks.add(check);
    // A server that is still on an earlier edit is starting, or stuck, and isn't worth another wait.
    if (!isBehind) await this.#waitForChecks(run);
    return this.#takeReport(isBehind ? "Your edits" : "This edit", run);
  }

  async beforeSettle(_answer: string, _objections: number, run: Run): Promise<Result<string | undefined, never>> {
    await this.#waitForChecks(run);
    return ok(await this.#takeLateReport(run));
  }

  async close(): Promise<void> {
    await (await this.#checker)?.close();
    await this.deps.owner.release();
  }

  /** An error that a later edit has mended is never reported, and one that it has moved is given its new place. */
  #take({ paths, before, after }: Comparison): void {
    const isCovered = ({ path }: Diagnostic) => paths.includes(path);
    const known = errorsBeyond(this.#unreported.filter(isCovered), before);
    this.#unreported = [...this.#unreported.filter((error) => !isCovered(error)), ...errorsBeyond(known, after)];
  }

  /** A late report is in no call's result, so the user gets the start of it as a notice. */
  async #takeLateReport(run: Run): Promise<string | undefined> {
    const report = this.#takeReport("Your earlier edits", run);
    if (!report) return undefined;
    const lines = report.replace("Your earlier", "Earlier").split("\n", 1 + LATE_ERRORS_SHOWN);
    await run.warn(lines.map((line) => oneLine(line, 160)).join("\n"));
    return report;
  }

  /** Nothing is reported while a check is under way, since that may make it untrue. */
  #takeReport(cause: EditCause, run: Run): string | undefined {
    if (this.#checks.size > 0 || this.#unreported.length === 0) return undefined;
    const errors = this.#unreported.splice(0);
    const rows = describeErrors(errors, this.deps.folder, (text) => run.masked(text));
    return `${newErrorsHeading(cause, errors.length)}\n${rows}`;
  }

  async #waitForChecks({ signal }: Run): Promise<void> {
    if (this.#checks.size === 0 || this.#waitLeftMs <= 0) return;
    const { clock } = this.deps;
    const startedAt = clock.now();
    await withinTime(unlessAborted(Promise.all(this.#checks), signal), clock, this.#waitLeftMs);
    this.#waitLeftMs -= clock.now() - startedAt;
  }

  /** Undefined for a file that doesn't exist. */
  async #textOf(path: string): Promise<Result<string | undefined, unknown>> {
    const content = await this.deps.files.read(path, MAX_FILE_BYTES);
    if (content.ok) return ok(decodeForReading(content.value.bytes));
    return content.error.code === "missing" ? ok(undefined) : content;
  }
}
