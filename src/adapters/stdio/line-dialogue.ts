import { unlessAborted } from "../../domain/abort.js";
import { printable, revealed } from "../../domain/text/printable.js";
import type { InputSource, OutputSink } from "../../ports/io.js";
import type { ApprovalDecision, ApprovalRequest } from "../../ports/permission.js";
import type { Question } from "../../ports/view.js";

const NEVER = new AbortController().signal;

/** Asks the person at a plain terminal. Questions go to standard error, so that they stay out of a piped answer. */
export class LineDialogue {
  /** A read that a withdrawn question began. Its line belongs to whoever reads next. */
  #reading: ReturnType<InputSource["nextLine"]> | undefined;

  constructor(
    private readonly input: InputSource,
    private readonly output: OutputSink,
  ) {}

  async nextLine(signal: AbortSignal = NEVER): ReturnType<InputSource["nextLine"]> {
    this.#reading ??= this.input.nextLine();
    const line = await unlessAborted(this.#reading, signal);
    if (!signal.aborted) this.#reading = undefined;
    return line;
  }

  async ask({ title, body, style, choices = [] }: Question): Promise<string | undefined> {
    const rows = choices.map(({ label, hint }, index) => `  ${index + 1}. ${label}${hint ? ` (${hint})` : ""}`);
    const cue = choices.length > 0 ? "Number, or Enter to cancel" : style === "secret" ? "(hidden)" : "Answer";
    const answer = await this.read(
      `${[body, title, ...rows].filter(Boolean).join("\n")}\n${cue}: `,
      style === "secret",
    );
    return choices.length > 0 ? choices[Number(answer) - 1]?.value : answer || undefined;
  }

  /** Only an exact yes allows; any other text denies, and is the reason that the model gets. */
  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalDecision> {
    const { asker, action, subject, reason, hunks = [] } = request;
    const diff = hunks.flatMap(({ oldStart, newStart, lines }) => [`@@ -${oldStart} +${newStart} @@`, ...lines]);
    const lines = [`${asker} asks to ${action}: ${subject}`, ...diff, `Asked because ${reason}.`];
    const answer = await this.read(
      `${revealed(lines.join("\n"))}\nAllow? yes / always / no, or say why not: `,
      false,
      signal,
    );
    if (/^(y|yes|always)$/i.test(answer)) return { allow: true, always: /always/i.test(answer) };
    return { allow: false, reason: /^(n|no|)$/i.test(answer) ? undefined : answer };
  }

  /** Empty at the end of input. */
  async read(prompt: string, secret = false, signal: AbortSignal = NEVER): Promise<string> {
    this.output.writeError(printable(prompt));
    const hidden = secret && !this.#reading ? this.input.nextSecret?.() : undefined;
    const line = await (hidden ?? this.nextLine(signal));
    if (hidden || line === undefined) this.output.writeError("\n");
    return typeof line === "string" ? line.trim() : "";
  }
}
