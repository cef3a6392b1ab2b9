import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import type { Gate } from "../../domain/permissions/gate.js";
import { PERMISSION_MODES, type PermissionMode } from "../../ports/permission.js";

type Rights = Pick<Gate, "mode" | "planning">;

export const MODE_OPTION = "mode";

const PLAN = "plan";

const MODES: Record<PermissionMode | typeof PLAN, { name: string; description: string }> = {
  "read-only": { name: "Read only", description: "Changes nothing" },
  plan: { name: "Plan", description: "Changes nothing until you approve a plan" },
  ask: { name: "Ask", description: "Asks before each change and command" },
  workspace: { name: "Workspace", description: "Changes the project and runs commands in a sandbox, unasked" },
  full: { name: "Full access", description: "Does anything unasked, with no sandbox" },
};

export function modeOf({ mode, planning }: Rights): string {
  return planning ? PLAN : mode;
}

export function modeState(rights: Rights): SessionModeState {
  const availableModes = Object.entries(MODES).map(([id, words]) => ({ id, ...words }));
  return { currentModeId: modeOf(rights), availableModes };
}

export function modeOption(rights: Rights): SessionConfigOption {
  const options = Object.entries(MODES).map(([value, words]) => ({ value, ...words }));
  return { id: MODE_OPTION, name: "Mode", category: "mode", type: "select", currentValue: modeOf(rights), options };
}

/** False if there is no such mode. It holds from the next call on, even within a turn. */
export function enterMode(rights: Rights, id: string): boolean {
  const mode = PERMISSION_MODES.find((candidate) => candidate === id);
  if (!mode && id !== PLAN) return false;
  rights.planning = id === PLAN;
  rights.mode = mode ?? rights.mode;
  return true;
}
