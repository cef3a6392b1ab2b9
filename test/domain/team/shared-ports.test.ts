import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { freePort } from "../../support/redis-server.js";
import { after, DONE, latch, mates, reaches, run, statuses, task, testTeam } from "../../support/team.js";

it("with no sandbox, a teammate's server doesn't answer another task's check", async () => {
  const port = await freePort();
  const files = {
    page: "good",
    "serve.cjs": `require("http").createServer((_, reply) => reply.end(require("fs").readFileSync("page")))
      .on("error", () => {}).listen(${port}, "127.0.0.1");`,
    "get.cjs": `const get = () => fetch("http://127.0.0.1:${port}").then((reply) => reply.text(), () => setTimeout(get, 20))
      .then((text) => typeof text === "string" && process.exit(text === "good" ? 0 : 1)); get();`,
  };
  const serving = latch();
  const team = testTeam(
    {
      serves: [
        run("node serve.cjs >/dev/null 2>&1 & node get.cjs"),
        async () => {
          const checking = reaches(team.agent, 1, "checking");
          serving.open();
          // A check that didn't wait would be over by then.
          await checking.then(() => sleep(1500));
          return run("touch served");
        },
      ],
      breaks: [after(() => serving, run("printf bad > page")), DONE],
    },
    { files },
  );
  const tasks = [task("serves"), task("breaks", { verify: "node serve.cjs & node get.cjs" })];
  const report = await team.run({ teammates: mates("a", "b"), tasks });
  expect([statuses(report), team.read("page")]).toEqual([["completed", "failed"], "good"]);
});
