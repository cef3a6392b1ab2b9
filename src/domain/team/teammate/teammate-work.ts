import type { RunEvent } from "../../../ports/events.js";
import type { LeadChannel, TaskOutcome, WorkJob } from "../../../ports/executor.js";
import type { Message } from "../../../ports/message.js";
import type { WorkingCopy } from "../../../ports/snapshots.js";
import type { Agent } from "../../agent/agent.js";
import { promptsOf, requestOf } from "../../conversation/history.js";
import { displayPath, isInside, resolvePath } from "../../paths.js";
import { diffsOf } from "../../tools/describe-call.js";

/** How often a teammate is asked to mend a copy that can't be captured. */
const MAX_TIDY_UPS = 2;
const COPY_WAS_LOST =
  "Your copy of the project was lost, and this one is fresh. Your earlier changes are gone: redo them.";

export interface Workstation {
  readonly agent: Agent;
  readonly copy: WorkingCopy;
  /** The working folder, inside the copy. */
  readonly folder: string;
}

/** Has a teammate carry out an order, or carry on with it, and captures what it leaves in its copy. */
export async function doWork(
  order: WorkJob,
  station: Workstation,
  link: LeadChannel,
  signal: AbortSignal,
): Promise<TaskOutcome> {
  const { agent, copy } = station;
  const options = { signal, onEvent: (event: RunEvent) => link.emit(withoutHistory(event)) };
  agent.gate.update({ planning: order.drafting });
  let prompt = openingFor(order, agent.conversation.state.messages, copy);
  for (let tidyUps = 0; ; tidyUps++) {
    const { answer: text, error, messages } = await agent.submit(prompt, options);
    if (order.drafting) return { text, tree: order.tree, error };
    const tree = await copy.capture([...order.include, ...filesWritten(messages, station)]);
    if (tree.ok) return { text, tree: tree.value, error };
    if (error || tidyUps === MAX_TIDY_UPS) {
      return { text, error: { kind: "invalid_state", message: `${tree.error} The copy is in ${copy.root}.` } };
    }
    prompt = `Your work can't be taken as it is: ${tree.error}\nMend that, then answer again.\n\n${order.instruction}`;
  }
}

/** Nothing, if the order is already under way. */
function openingFor(
  { brief, instruction }: WorkJob,
  messages: readonly Message[],
  copy: WorkingCopy,
): string | undefined {
  if (messages.length === 0) return `${brief}\n\n${instruction}`;
  const lastPrompt = promptsOf(messages).at(-1);
  if (!lastPrompt || !requestOf(lastPrompt).endsWith(instruction)) return instruction;
  const hasActed = messages.slice(messages.indexOf(lastPrompt)).some(({ role }) => role === "tool");
  return hasActed && !copy.resumed ? `${COPY_WAS_LOST}\n\n${instruction}` : undefined;
}

/** What the file tools wrote is meant, so it is captured even if git ignores it. Dependencies are not. */
function filesWritten(messages: readonly Message[], { copy, folder }: Workstation): string[] {
  const results = messages.flatMap(({ role, blocks }) => (role === "tool" ? blocks : []));
  const paths = results.flatMap(({ detail }) => diffsOf(detail)).map(({ path }) => resolvePath(folder, path));
  const inCopy = paths.filter((path) => isInside(path, copy.root)).map((path) => displayPath(path, copy.root));
  return [...new Set(inCopy)].filter((path) => !/(^|\/)(node_modules|\.venv|\.git)\//.test(path));
}

/** A lead's views follow the events, and have no use for each teammate's whole history again at every attempt. */
function withoutHistory(event: RunEvent): RunEvent {
  if (!("snapshot" in event)) return event;
  const messages = event.kind === "snapshot" ? promptsOf(event.snapshot.messages).slice(-1) : [];
  return { ...event, snapshot: { ...event.snapshot, messages } };
}
