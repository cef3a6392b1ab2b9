// The team runtime as one unit, which a run without a team never loads.
export { LocalExecutor, modelOpener } from "./local-executor.js";
export { reportOf } from "./report.js";
export { TeamLead, teamsIn } from "./team-lead.js";
