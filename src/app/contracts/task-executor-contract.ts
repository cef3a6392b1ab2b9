import { ok as assert, deepEqual, equal, match } from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { type Script, type ScriptedReply, scriptedModel } from "../../adapters/models/scripted/scripted-model.js";
import { modelName } from "../../domain/conversation/usage.js";
import { fail, ok } from "../../domain/result.js";
import type { LeadChannel, TaskExecutor, TaskJob, TaskOutcome } from "../../ports/executor.js";
import type { ModelGateway, ModelRequest } from "../../ports/model.js";
import type { PermissionMode } from "../../ports/permission.js";
import type { SnapshotStore } from "../../ports/snapshots.js";
import { type ContractCase, casesOf, type Rules, succeeded } from "./contract-case.js";

export interface TaskExecutorSubject {
  /** The real path of an empty folder, which the case may fill. */
  readonly project: string;
  /** The lead's store of that project. */
  readonly snapshots: SnapshotStore;
  /** An executor whose jobs may use this model and any mode. Called again, it stands for a resumed lead's. */
  connect(model: ModelGateway): Promise<TaskExecutor>;
}

const TEAM = "team-contract";
const DONE: ScriptedReply = { text: "Done." };
const call = (name: string, input: Record<string, string>): ScriptedReply => ({ calls: [{ name, input }] });
const write = (path: string, content = "new\n") => call("write_file", { path, content });
const WRITES_A = [write("a.txt"), DONE];
const inMode = (mode: PermissionMode) => async () => ({ messages: [], mode });
const sentText = ({ messages }: ModelRequest) => JSON.stringify(messages);
const isFirstStep = ({ messages }: ModelRequest) => messages.every(({ role }) => role === "user");

/** A lead with a one-file project, which notes what reaches it. */
async function leadOf({ project, snapshots, connect }: TaskExecutorSubject, script: Script) {
  await writeFile(`${project}/start.txt`, "start\n");
  const start = succeeded(await snapshots.capture([]));
  const model = scriptedModel(script, { price: { input: 1000, output: 1000 } });
  const eventKinds: string[] = [];
  const costs: (number | undefined)[] = [];
  const channel: LeadChannel = {
    emit: ({ kind }) => void eventKinds.push(kind),
    ask: async () => ({ allow: false }),
    reserve: async () => ok({ settle: (spent) => void costs.push(spent?.cost) }),
    board: async () => "",
    news: inMode("full"),
  };
  const common = { team: TEAM, agent: "ada", model: modelName(model.card), mode: "full", folder: ".", task: 0 };
  const work = { brief: "The brief.", instruction: "Do it.", drafting: false, offLimits: [], include: [], limits: {} };
  let executor = await connect(model);
  return {
    start,
    eventKinds,
    costs,
    execute(changes: Partial<TaskJob> = {}, lead: Partial<LeadChannel> = {}, signal = new AbortController().signal) {
      const job = { ...common, ...work, kind: "work", id: "first", base: start, tree: start, ...changes };
      return executor.execute(job as TaskJob, { ...channel, ...lead }, signal);
    },
    async changedBy({ tree }: TaskOutcome) {
      assert(tree, "the outcome has no tree");
      return succeeded(await snapshots.changes(start, tree)).map(({ path }) => path);
    },
    acknowledge: (id: string) => executor.acknowledge({ team: TEAM, id }),
    async resume() {
      await executor.close(TEAM, false);
      executor = await connect(model);
    },
    end: () => executor.close(TEAM, true),
  };
}

type Lead = Awaited<ReturnType<typeof leadOf>>;

function given(script: Script, rule: (lead: Lead, subject: TaskExecutorSubject) => Promise<void>) {
  return async (subject: TaskExecutorSubject) => {
    const lead = await leadOf(subject, script);
    await rule(lead, subject).finally(lead.end);
  };
}

const RULES: Rules<TaskExecutorSubject> = {
  "brings the answer and the files to the lead's store, and leaves the project alone": given(
    [write("größe/データ.txt", "a\r\nb"), DONE],
    async (lead, { snapshots }) => {
      const outcome = await lead.execute();
      deepEqual([outcome.text, outcome.error], ["Done.", undefined]);
      deepEqual(await lead.changedBy(outcome), ["größe/データ.txt"]);
      match(succeeded(await snapshots.patch(lead.start, outcome.tree ?? "")), /\+a\r\n\+b\n/);
      equal(succeeded(await snapshots.capture([])), lead.start);
    },
  ),

  "has passed on every event in order, and settled each request once, when it returns": given(
    WRITES_A.map((reply) => ({ ...reply, usage: { inputTokens: 1000, outputTokens: 0 } })),
    async (lead) => {
      await lead.execute();
      const kinds = ["snapshot", "usage", "tool_started", "tool_finished", "text_delta", "usage", "settled"];
      deepEqual(lead.eventKinds, kinds);
      deepEqual(lead.costs, [1, 1]);
    },
  ),

  "runs a check on exactly the job's tree, after the setup": given(WRITES_A, async (lead) => {
    const { tree } = await lead.execute();
    const check = { kind: "check", command: "cat a.txt ready", setup: "echo prepared > ready" } as const;
    const passing = await lead.execute({ ...check, id: "with", tree, base: tree });
    deepEqual([passing.passed, passing.error], [true, undefined]);
    match(passing.text, /new\nprepared/);
    equal((await lead.execute({ ...check, id: "without" })).passed, false);
  }),

  "carries nothing over from an acknowledged job": given(
    (request) => (isFirstStep(request) ? write(sentText(request).includes("Other") ? "b.txt" : "a.txt") : DONE),
    async (lead) => {
      await lead.execute();
      await lead.acknowledge("first");
      deepEqual(await lead.changedBy(await lead.execute({ id: "second", task: 1, brief: "Other." })), ["b.txt"]);
    },
  ),

  "asks the lead, and does only what is approved": given([write("yes.txt"), write("no.txt"), DONE], async (lead) => {
    const ask: LeadChannel["ask"] = async ({ subject }) => ({ allow: subject.endsWith("yes.txt") });
    const outcome = await lead.execute({ mode: "ask" }, { ask, news: inMode("ask") });
    deepEqual(await lead.changedBy(outcome), ["yes.txt"]);
  }),

  "writes nothing while drafting, off limits, or after the lead narrows its mode": given(WRITES_A, async (lead) => {
    const outcomes = await Promise.all([
      lead.execute({ drafting: true }),
      lead.execute({ id: "second", task: 1, offLimits: ["a.txt"] }),
      lead.execute({ id: "third", task: 2 }, { news: inMode("read-only") }),
    ]);
    for (const outcome of outcomes) deepEqual([outcome.text, outcome.tree], ["Done.", lead.start]);
  }),

  "posts to the board, and hands its text and the news to the model": given(
    (request) => (isFirstStep(request) ? call("team_board", { note: "hello" }) : { text: sentText(request) }),
    async (lead) => {
      const messages = ["some news"];
      const news: LeadChannel["news"] = async () => ({ messages: messages.splice(0), mode: "full" });
      const { text } = await lead.execute({}, { news, board: async (note) => `seen ${note}` });
      match(text, /some news.*seen hello/);
    },
  ),

  "asks no model without a reservation, and runs the same job again once there is one": given(
    WRITES_A,
    async (lead) => {
      const refusal = { kind: "cost_budget", message: "the cap was reached" } as const;
      const refused = await lead.execute({}, { reserve: async () => fail(refusal) });
      deepEqual([refused.error, refused.tree], [refusal, lead.start]);
      await lead.resume();
      deepEqual(await lead.changedBy(await lead.execute()), ["a.txt"]);
    },
  ),

  "stops in mid-request with the files so far, and holds no reservation": given(
    [write("a.txt"), { ...DONE, delayMs: 600_000 }],
    async (lead) => {
      const stopper = new AbortController();
      let [made, held] = [0, 0];
      const reserve: LeadChannel["reserve"] = async () => {
        held++;
        if (++made === 2) setTimeout(() => stopper.abort());
        return ok({ settle: () => void held-- });
      };
      const outcome = await lead.execute({}, { reserve }, stopper.signal);
      deepEqual([outcome.error?.kind, held], ["aborted", 0]);
      deepEqual(await lead.changedBy(outcome), ["a.txt"]);
    },
  ),

  "ends a question that is open when it is stopped, and runs the same job again": given(
    (request) => (request.messages.length > 3 ? DONE : write("a.txt")),
    async (lead) => {
      const stopper = new AbortController();
      const ask: LeadChannel["ask"] = (_request, signal) =>
        new Promise((resolve) => {
          signal.addEventListener("abort", () => resolve({ allow: false }));
          stopper.abort();
        });
      equal((await lead.execute({ mode: "ask" }, { ask, news: inMode("ask") }, stopper.signal)).error?.kind, "aborted");
      await lead.resume();
      deepEqual(await lead.changedBy(await lead.execute()), ["a.txt"]);
    },
  ),

  "gives a resumed lead the outcome that was never acknowledged": given(WRITES_A, async (lead) => {
    const { tree } = await lead.execute();
    await lead.resume();
    const again = await lead.execute();
    deepEqual([again.text, again.tree, lead.costs.length], ["Done.", tree, 2]);
  }),

  "reports a failing model or setup in the outcome": given(
    [write("a.txt"), { error: { kind: "fatal", message: "no such model" } }],
    async (lead) => {
      const outcome = await lead.execute();
      deepEqual([outcome.error?.kind, await lead.changedBy(outcome)], ["model_failed", ["a.txt"]]);
      const { error } = await lead.execute({ id: "second", task: 1, setup: "echo broken; false" });
      equal(error?.kind, "tool_failed");
      match(error.message, /broken/);
    },
  ),
};

export function taskExecutorContract(make: () => TaskExecutorSubject | Promise<TaskExecutorSubject>): ContractCase[] {
  return casesOf(RULES, make);
}
