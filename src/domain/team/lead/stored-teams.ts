import type { Result } from "../../../ports/result.js";
import type { TeamLog, TeamStore } from "../../../ports/team-store.js";
import { fail, ok } from "../../result.js";
import { TeamState } from "./team-state.js";

/** A team whose log this process holds, and must close. */
export interface HeldTeam {
  readonly state: TeamState;
  readonly log: TeamLog;
}

/** A project's teams, newest first. */
export async function teamsIn(store: TeamStore): Promise<TeamState[]> {
  return (await store.list()).flatMap((records) => TeamState.fold(records) ?? []);
}

export async function holdTeam(store: TeamStore, name: string): Promise<Result<HeldTeam>> {
  const opened = await store.open(name);
  if (!opened.ok) return opened;
  const { log, records } = opened.value;
  const state = TeamState.fold(records);
  if (state) return ok({ state, log });
  await log.close();
  return fail(`the journal of ${name} is damaged`);
}
