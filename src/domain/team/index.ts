// The team runtime as one unit, which a run without a team never loads.
export { LocalExecutor, modelOpener } from "./local-executor.js";
export { TeamLead } from "./team-lead.js";
