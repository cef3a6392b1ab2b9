import { expect, it } from "vitest";
import { scriptedModel } from "../../src/adapters/models/scripted/scripted-model.js";
import { closeContainer, createEmbeddedContainer } from "../../src/app/library/embedded-container.js";
import { runTeam } from "../../src/app/library/run-team.js";
import { call } from "../support/agent.js";
import { git, scratchFolder, scratchRepository } from "../support/scratch.js";
import { mates, task } from "../support/team.js";

const planOf = (title) => ({ teammates: mates("solo"), tasks: [task(title)] });
const writing = (path) => scriptedModel([call("write_file", { path, content: path }), { text: "done" }]);

it("each team on a shared container has its own branch, or none", async () => {
  const folder = scratchRepository({ start: "" });
  const container = createEmbeddedContainer({ folder, env: { PATH: process.env.PATH, HOME: scratchFolder() } });
  const branches = [];
  for (const [title, branch] of [
    ["a", "first"],
    ["b", undefined],
    ["c", "second"],
  ]) {
    branches.push((await runTeam(planOf(title), { container, model: writing(title), branch })).value.branch);
  }
  await closeContainer(container);
  expect(branches).toEqual(["first", undefined, "second"]);
  const subjects = (branch) => String(git(folder, "log", "--format=%s", `HEAD..${branch}`)).trim();
  expect(["first", "second"].map(subjects)).toEqual(["a", "c"]);
});

it("an empty branch name is refused", async () => {
  await expect(runTeam(planOf("a"), { folder: scratchFolder(), branch: "" })).rejects.toThrow(/branch/);
});
