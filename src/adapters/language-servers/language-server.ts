import { unlessAborted, withinTime } from "../../domain/abort.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import { formatDuration } from "../../domain/text/amounts.js";
import type { Comparison, Diagnostic, FileEdit, ServerOwner } from "../../ports/diagnostics.js";
import type { Searcher } from "../../ports/files.js";
import type { Result } from "../../ports/result.js";
import type { ConnectedProgram } from "../../ports/shell.js";
import { systemClock } from "../base/clock.js";
import type { Client } from "./client.js";
import type { ServerSpec } from "./installed-servers.js";
import { byLikelyEffect } from "./likely-affected.js";
import { LspClient } from "./lsp-client.js";
import { SourceTree, sourceText } from "./source-tree.js";
import { TsServerClient } from "./tsserver-client.js";

const MAX_FAILURES = 2;
/** From one check to the next. A program that prints without end would fill our memory. */
const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
/** How many files are checked besides the edited ones, and among how many they are chosen. */
const MAX_OTHER_FILES = 12;
const MAX_CANDIDATES = 100;

export interface ServerDeps {
  readonly owner: ServerOwner;
  readonly searcher: Searcher;
  /** How long one check may take, the server's start included, before the server counts as stuck. */
  readonly timeLimitMs: number;
}

interface Running {
  readonly program: ConnectedProgram;
  readonly client: Client;
}

/** One server's life. It starts at the first check, and again after one failure. */
export class LanguageServer {
  readonly #checks = new SerialQueue();
  readonly #closed = new AbortController();
  readonly #tree: SourceTree;
  /** The edits that are on disk, but that the server is yet to be told of. */
  readonly #queued: FileEdit[] = [];
  #running: Running | undefined;
  #bytesSinceCheck = 0;
  #failures = 0;
  #hasAnswered = false;

  constructor(
    private readonly spec: ServerSpec,
    private readonly deps: ServerDeps,
  ) {
    this.#tree = new SourceTree(spec, deps.searcher, this.#closed.signal);
  }

  /** Edits that come while the server is busy are checked as one, and the first of their calls gets the result. */
  compare(edits: readonly FileEdit[]): Promise<Comparison | undefined> {
    this.#queued.push(...edits);
    return this.#checks.run(async () => {
      const batch = joined(this.#queued.splice(0));
      if (batch.length === 0 || this.#failures >= MAX_FAILURES || this.#closed.signal.aborted) return undefined;
      const compared = await this.#attempt(batch).catch((thrown) => fail(messageOf(thrown)));
      if (compared.ok) return compared.value;
      await this.#stop();
      this.#noteFailure(compared.error);
      return undefined;
    });
  }

  close(): Promise<void> {
    this.#closed.abort();
    return this.#checks.run(() => this.#stop());
  }

  async #attempt(edits: readonly FileEdit[]): Promise<Result<Comparison>> {
    // It would go on saying that a new package is missing.
    if (await this.#tree.haveLibrariesChanged()) await this.#stop();
    this.#bytesSinceCheck = 0;
    const isStarting = !this.#running;
    const running = this.#running ? ok(this.#running) : await this.#launch();
    if (!running.ok) return running;
    const { program, client } = running.value;
    const { timeLimitMs } = this.deps;
    const work = async () => {
      if (isStarting) await client.initialize();
      return ok(await this.#compare(client, edits));
    };
    const ended = program.exit.then((code) => fail(`it ended with code ${code}`));
    const outcome = unlessAborted(Promise.race([work(), ended]), this.#closed.signal).then(
      (result) => result ?? fail("it was closed"),
    );
    const inTime = await withinTime(outcome, systemClock, timeLimitMs);
    return inTime ?? fail(`it gave no answer in ${formatDuration(timeLimitMs)}`);
  }

  async #launch(): Promise<Result<Running>> {
    const { spec } = this;
    const launched = await this.deps.owner.launch(spec.command);
    if (!launched.ok) return launched;
    const program = launched.value;
    const client = spec.protocol === "tsserver" ? new TsServerClient(program) : new LspClient(program, spec);
    program.onOutput((bytes) => {
      this.#bytesSinceCheck += bytes.length;
      if (this.#bytesSinceCheck > MAX_OUTPUT_BYTES) void this.#stop();
    });
    this.#running = { program, client };
    return ok(this.#running);
  }

  /**
   * The edits are already on disk, so the server is first shown the old texts. That also keeps what a command broke in
   * the meantime from being blamed on them.
   */
  async #compare(client: Client, edits: readonly FileEdit[]): Promise<Comparison> {
    const [others, changes] = await Promise.all([this.#otherTexts(edits), this.#tree.changes()]);
    // A later edit is on disk too, and must not show yet.
    for (const { path, before = "" } of joined(this.#queued)) others.set(path, before);
    const textsOn = (side: "before" | "after") => {
      const edited = edits.flatMap(({ path, [side]: text }) => (text === undefined ? [] : [[path, text] as const]));
      return new Map([...others, ...edited]);
    };
    const paths = [...edits.map(({ path }) => path), ...others.keys()];
    const isEdited = (changed: { path: string }) => edits.some(({ path }) => path === changed.path);
    const deleted = edits.filter(({ after }) => after === undefined);

    await client.noteDiskChanges(changes.filter((change) => change.kind !== "deleted" || !isEdited(change)));
    const before = await errorsWith(client, textsOn("before"), paths);
    await client.show(textsOn("after"));
    await client.noteDiskChanges(deleted.map(({ path }) => ({ path, kind: "deleted" })));
    const after = await errorsWith(client, textsOn("after"), paths);
    this.#hasAnswered = true;
    return { paths, before, after };
  }

  async #otherTexts(edits: readonly FileEdit[]): Promise<Map<string, string>> {
    const texts = new Map<string, string>();
    for (const edit of edits) {
      if (texts.size >= MAX_CANDIDATES) break;
      for (const path of await this.#tree.likelyUsersOf(edit.path)) {
        if (texts.size >= MAX_CANDIDATES || edits.some((other) => other.path === path)) continue;
        const text = (await this.deps.owner.mayRead(path)) ? await sourceText(path) : undefined;
        if (text !== undefined) texts.set(path, text);
      }
    }
    return new Map(byLikelyEffect(texts, edits).slice(0, MAX_OTHER_FILES));
  }

  /** A program that was only found, and has never worked, may be no server at all: rustup installs a stub. */
  #noteFailure(cause: string): void {
    const isExpectedToWork = this.spec.isFromSettings || this.#hasAnswered;
    if (++this.#failures < MAX_FAILURES || !isExpectedToWork || this.#closed.signal.aborted) return;
    this.deps.owner.warn(`Edits are no longer checked by the language server \`${this.spec.command}\`: ${cause}.`);
  }

  async #stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    running?.client.dispose();
    await running?.program.stop();
  }
}

/** One edit for each file, from its first text to its last. */
function joined(edits: readonly FileEdit[]): FileEdit[] {
  const byPath = new Map<string, FileEdit>();
  for (const edit of edits) byPath.set(edit.path, { ...(byPath.get(edit.path) ?? edit), after: edit.after });
  return [...byPath.values()];
}

async function errorsWith(client: Client, texts: Map<string, string>, paths: readonly string[]): Promise<Diagnostic[]> {
  await client.show(texts);
  const errors: Diagnostic[] = [];
  for (const path of new Set(paths)) {
    const lines = texts.get(path)?.split(/\r\n?|\n/);
    if (!lines) continue;
    for (const found of (await client.errorsIn(path)).toSorted((a, b) => a.line - b.line)) {
      errors.push({ ...found, message: String(found.message), path, lineText: lines[found.line - 1] ?? "" });
    }
  }
  return errors;
}
