import type { RunOutcome } from "../../../domain/agent/api.js";
import { note } from "../../../domain/conversation/history.js";
import { revealed } from "../../../domain/text/printable.js";
import { PERMISSION_MODES } from "../../../ports/permission.js";
import { asksUser } from "../asks-user.js";
import type { Session } from "../session.js";
import type { SlashCommand } from "./command.js";

export const plan: SlashCommand = {
  name: "plan",
  args: "[goal | approve | off]",
  summary: "Stay read-only until you approve a plan",
  async run(session, args) {
    const { gate } = session.agent;
    if (args === "approve") return gate.planning ? carryOut(session) : session.say("No plan is waiting.", "error");
    gate.update({ planning: args !== "off" });
    if (args === "off") session.say("Planning is off.");
    else if (args) await offerPlan(session, await session.prompt(args));
    else session.say("Planning: nothing can change until you approve a plan. Say what you want done.");
  },
};

/** After each answer while planning, the user may approve it, unless it asks them something. */
export async function offerPlan(session: Session, { error, answer }: RunOutcome): Promise<void> {
  if (!session.agent.gate.planning || error) return;
  if (asksUser(answer)) return session.say("Still planning. Answer the question, or go ahead with /plan approve.");
  if (!session.attended) return session.say("Still read-only. /plan approve carries this out, and /plan off leaves.");
  const choices = [
    { value: "approve", label: "Carry it out" },
    { value: "revise", label: "Keep planning" },
  ];
  if ((await session.ask({ style: "confirm", title: "Approve this plan?", choices })) === "approve")
    await carryOut(session);
  else session.say("Still planning. Say what to change; /plan approve carries it out, and /plan off leaves.");
}

async function carryOut(session: Session): Promise<void> {
  session.agent.gate.update({ planning: false });
  await session.submit("The plan is approved. Carry it out.");
}

export const permissions: SlashCommand = {
  name: "permissions",
  args: "[mode | forget]",
  summary: "Show or set the mode, or forget what is always allowed",
  async run(session, args, { allowList }) {
    const { agent } = session;
    if (args === "forget") {
      const cleared = await allowList.clear();
      return session.say(cleared.ok ? "Nothing is always allowed in this project now." : cleared.error);
    }
    const mode = PERMISSION_MODES.find((candidate) => candidate === args);
    if (args && !mode) return session.say(`The modes are ${PERMISSION_MODES.join(", ")}.`, "error");
    if (mode) agent.gate.update({ mode });
    const allowed = (await allowList.entries()).map((entry) => `Always allowed: ${revealed(entry)}`);
    const when = agent.gate.planning ? ", once a plan is approved or /plan off ends planning" : "";
    const modes = `The mode is ${agent.gate.mode}${when}. The modes are ${PERMISSION_MODES.join(", ")}.`;
    session.say([modes, ...allowed].join("\n"));
  },
};

export const team: SlashCommand = {
  name: "team",
  args: "<goal>",
  summary: "Turn teams on, and have one work on a goal",
  async run(session, goal) {
    const { builtins } = session.agent;
    if (builtins.collection !== "coding" && builtins.collection !== "all") {
      return session.say("Teams need the coding tools. Start again with --tools all.", "error");
    }
    builtins.collection = "all";
    if (!goal) return session.say("Teams are on. /team <goal> asks for one.");
    const how = note("Explore what you need to, then do this with spawn_agent_team.");
    await offerPlan(session, await session.prompt(goal, how));
  },
};
