import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { call } from "../support/agent.js";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { git, scratchFolder, scratchRepository } from "../support/scratch.js";
import { mates, task } from "../support/team.js";

it("a dropped team keeps what landed, gives the rest as patches, and leaves no copy", async () => {
  const plan = { teammates: mates("solo"), tasks: ["landed", "halfway", "unstarted"].map((title) => task(title)) };
  const planPath = join(scratchFolder({ "plan.json": JSON.stringify(plan) }), "plan.json");
  let onHalfway;
  const halfway = new Promise((resolve) => (onHalfway = resolve));
  const server = await modelServer(({ userText, step }) => {
    const title = /Your task: (.*)/.exec(userText)[1];
    if (step === 0) return call("write_file", { path: title, content: `${title}\n` });
    if (title === "landed") return { text: "done" };
    onHalfway();
    return { stall: true };
  });
  const options = { cwd: scratchRepository({ start: "" }), home: scratchFolder(), env: server.env };
  const team = (...words) => runCli("indusagi", ["team", ...words], options);
  const running = startCli("indusagi", ["team", "run", planPath], options);
  await halfway;
  const [name] = (await team("list")).stdout.split(" ");
  expect(await team("drop", name)).toMatchObject({ code: 1, stderr: expect.stringContaining(`${running.child.pid}`) });
  running.child.kill("SIGKILL");
  await running.ended;

  const { code, stdout } = await team("drop", name);
  const { tasks } = JSON.parse(stdout);
  expect([code, tasks.map(({ status }) => status)]).toEqual([0, ["completed", "failed", "skipped"]]);
  expect(readdirSync(options.cwd).sort()).toEqual([".git", "landed", "start"]);
  git(options.cwd, "apply", tasks[1].patch);
  expect(readFileSync(join(options.cwd, "halfway"), "utf8")).toBe("halfway\n");

  const projects = join(options.home, ".indusagi/projects");
  expect(readdirSync(join(projects, readdirSync(projects)[0], "copies"))).toEqual([]);
  expect(await team("resume", name)).toMatchObject({ code: 1, stderr: expect.stringContaining("has finished") });
  expect((await team("drop")).code).toBe(2);
});
