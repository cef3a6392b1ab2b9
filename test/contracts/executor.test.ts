import { describe, test } from "vitest";
import { journalStore } from "../../src/adapters/stores/conversations/journal-store.js";
import { taskExecutorContract } from "../../src/app/contracts/task-executor-contract.js";
import { ok } from "../../src/domain/result.js";
import { LocalExecutor } from "../../src/domain/team/on-demand.js";
import { scratchFolder } from "../support/scratch.js";
import { machine } from "./executor-parts.js";

function localSubject() {
  const project = scratchFolder();
  const { ports, snapshots, stateDir } = machine(project);
  const conversations = (team) => journalStore(`${stateDir}/conversations/${team}`);
  const parts = { ports, snapshots, conversations, workspace: { project, mode: "full" } };
  return { project, snapshots, connect: async (model) => new LocalExecutor({ ...parts, openModel: () => ok(model) }) };
}

describe("the local executor", () => {
  for (const { name, run } of taskExecutorContract(localSubject)) test(name, run);
});
