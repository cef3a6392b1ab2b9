import type { UndoHistory, UndoOffer } from "../../../ports/undo.js";
import { describeTurns, describeUndoPreview, describeUndoResult, undoWording } from "../describe-undo.js";
import type { Session } from "../session.js";
import type { SlashCommand } from "./command.js";

export const diff: SlashCommand = {
  name: "diff",
  args: "[conversation]",
  summary: "Show all uncommitted changes, or only this conversation's",
  runsAtOnce: true,
  async run(session, args, { history, tree }) {
    if (args && args !== "conversation") return session.say(`Usage: /diff ${diff.args}`, "error");
    if (!args && (await tree.isRepository())) {
      const change = await tree.uncommitted();
      if (!change.ok) return session.say(change.error, "error");
      const patches = change.value.files.map(({ patch }) => patch).join("");
      if (patches) return session.say(patches, "diff");
      return session.say("Nothing is uncommitted. /diff conversation shows what this conversation changed.");
    }
    const text = await history.diff(session.runIds);
    session.say(text.ok ? text.value : text.error, text.ok ? "diff" : "info");
  },
};

export const undo: SlashCommand = {
  name: "undo",
  args: "[--list] [--to <n>] [--yes]",
  summary: "Revert this conversation's last turn: files and git's data",
  run: (session, args, { history }) => offerToRestore(session, history, "undo", args),
};

export const redo: SlashCommand = {
  name: "redo",
  args: "[--to <n>] [--yes]",
  summary: "Bring back what /undo reverted",
  run: (session, args, { history }) => offerToRestore(session, history, "redo", args),
};

const OPTION = /--yes|--list|--to[ =]([1-9]\d*)/g;

async function offerToRestore(session: Session, history: UndoHistory, direction: "undo" | "redo", args: string) {
  const { verb, past, title } = undoWording(direction);
  if (args.replace(OPTION, "").trim() !== "") return session.say(`Usage: /${direction} ${undo.args}`, "error");
  const among = session.runIds;
  if (args.includes("--list")) {
    const turns = await history.list(among);
    return session.say(turns.ok ? describeTurns(turns.value, Date.now()) : turns.error);
  }
  const to = [...args.matchAll(OPTION)].find(([, number]) => number)?.[1];
  const offer = await history[direction]({ among, to: to === undefined ? undefined : Number(to) });
  if (!offer.ok) return session.say(offer.error);
  const preview = describeUndoPreview(offer.value);
  const agreed = args.includes("--yes");
  if (agreed || !session.attended) session.say(preview);
  if (!agreed && !session.attended)
    return session.say(`To go ahead: /${[direction, args, "--yes"].filter(Boolean).join(" ")}`);
  if (!agreed && !(await session.confirm(title, preview, verb))) return session.say("No file was changed.");
  // Otherwise the model would build on files that are no longer as it left them.
  if (await restore(session, past, offer.value)) await session.agent.tell(`The user ran ${verb}:\n${preview}`);
}

export async function restore(session: Session, past: string, offer: UndoOffer): Promise<boolean> {
  const done = await offer.apply();
  session.say(done.ok ? describeUndoResult(past, done.value, offer) : done.error, done.ok ? "info" : "error");
  return done.ok;
}
