import type { Agent } from "../../domain/agent/agent.js";
import type { RunOutcome } from "../../domain/agent/api.js";
import { blocksOf, type Prompt } from "../../domain/agent/input.js";
import { Conversation } from "../../domain/conversation/conversation.js";
import { promptsOf } from "../../domain/conversation/history.js";
import type { RunOptions } from "../../domain/run/run-options.js";
import type { RunEvent } from "../../ports/events.js";
import type { FileSystem } from "../../ports/files.js";
import type { UserBlock } from "../../ports/message.js";
import type { ModelDirectory } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { InteractiveView, Question, SessionStatus } from "../../ports/view.js";
import { type StatusDeps, statusOf } from "./agent-controls.js";
import { attachWith } from "./attachments.js";
import { type ConversationOpener, resumeWithNotices } from "./conversation-opener.js";

export interface SessionDeps extends StatusDeps {
  readonly opener: ConversationOpener;
  readonly models: ModelDirectory;
  readonly files: FileSystem;
}

export type NoticeLevel = Extract<RunEvent, { kind: "notice" }>["level"];

/** An agent, its view, and what slash commands do with the two. */
export class Session {
  /** Set to end the session after the current line. */
  leaving = false;
  lastRunFailed = false;
  /** The conversation's runs that may have changed files, oldest first. It outlasts a compaction. */
  runIds: string[] = [];
  #line = new AbortController();
  /** Notices held back during a switch of conversation, which clears the view. */
  #heldBack: (() => void)[] | undefined;

  constructor(
    readonly agent: Agent,
    private readonly view: InteractiveView,
    private readonly deps: SessionDeps,
  ) {
    this.#recallRuns();
  }

  /** Whether someone can answer questions. */
  get attended(): boolean {
    return this.view.ask !== undefined;
  }

  /** Fires when the line in progress is stopped. */
  get signal(): AbortSignal {
    return this.#line.signal;
  }

  get runOptions(): RunOptions {
    return { signal: this.#line.signal, approvals: this.attended, questions: this.attended };
  }

  /** Starts a new abort scope, which covers all the work for one line of input. */
  beginLine(): void {
    this.#line = new AbortController();
  }

  stopLine(): void {
    this.#line.abort();
  }

  say(text: string, level: NoticeLevel = "info"): void {
    if (this.#heldBack) this.#heldBack.push(() => this.say(text, level));
    else void this.view.render({ kind: "notice", level, text });
  }

  /** False if the view has no clipboard. */
  copy(text: string): boolean {
    this.view.copy?.(text);
    return this.view.copy !== undefined;
  }

  async ask(question: Question): Promise<string | undefined> {
    return this.view.ask?.(question, this.#line.signal);
  }

  async confirm(title: string, body: string | undefined, yes: string): Promise<boolean> {
    const choices = [
      { value: "yes", label: yes },
      { value: "no", label: "Cancel" },
    ];
    return (await this.ask({ style: "confirm", title, body, choices })) === "yes";
  }

  /** Sends the user's words to the model, with the files that they mention, and then any notes. */
  async prompt(text: string, ...notes: UserBlock[]): Promise<RunOutcome> {
    const attachments = await attachWith(this.agent, this.deps.files)(text, {
      signal: this.signal,
      callTool: (name, input) => this.agent.callTool(name, input, { ...this.runOptions, title: text }),
      warn: (problem) => this.say(problem, "warning"),
    });
    return this.submit([...blocksOf(text), ...attachments, ...notes]);
  }

  async submit(input: Prompt | undefined): Promise<RunOutcome> {
    const blocks = input === undefined ? undefined : [...blocksOf(input), ...(this.view.takeAttachments?.() ?? [])];
    const attach = attachWith(this.agent, this.deps.files);
    const outcome = await this.agent.submit(blocks, { ...this.runOptions, attach });
    this.runIds.push(outcome.runId);
    this.lastRunFailed = outcome.error !== undefined;
    return outcome;
  }

  /** Leaves this conversation for another. If that can't be opened, this one is resumed. */
  async switchConversation(open: () => Promise<Result<Conversation>>): Promise<boolean> {
    const { begun, state } = this.agent.conversation;
    // A single-file store allows one writer, so the old conversation must close first.
    await this.agent.switchTo(Conversation.fresh(state.id));
    const heldBack: (() => void)[] = [];
    this.#heldBack = heldBack;
    const wanted = await this.#resumeConversation(await open());
    this.#heldBack = undefined;
    if (wanted.ok) this.showConversation();
    for (const say of heldBack) say();
    if (wanted.ok) {
      this.#recallRuns();
      for (const news of wanted.value) this.say(news);
      return true;
    }
    this.say(wanted.error, "error");
    const back = await this.#resumeConversation(
      await (begun ? this.deps.opener.resume(state.id) : this.deps.opener.start()),
    );
    this.leaving = !back.ok;
    return false;
  }

  #recallRuns(): void {
    const { messages, condensedRuns = [] } = this.agent.conversation.state;
    this.runIds = [...condensedRuns, ...promptsOf(messages).map(({ runId }) => runId)];
  }

  async #resumeConversation(opened: Result<Conversation>): Promise<Result<string[]>> {
    return opened.ok ? resumeWithNotices(this.agent, opened.value, this.deps.models) : opened;
  }

  showConversation(): void {
    const { tasks } = this.agent.conversation.state;
    void this.view.render({ kind: "conversation", snapshot: this.agent.snapshot(), tasks });
  }

  status(): SessionStatus {
    return statusOf(this.agent, this.deps);
  }
}
