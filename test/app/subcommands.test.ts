import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Locator } from "../../src/adapters/base/locator.js";
import { runHere, scripted } from "../support/in-process.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const JOURNAL = readFileSync(join(import.meta.dirname, "../adapters/teams/samples/version-1.jsonl"), "utf8");
const [CHARTER] = JOURNAL.split("\n");

function projectWithTeams(files) {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  writeFiles(join(new Locator({ HOME: home }).projectStateDir(cwd), "team-journals"), files);
  return { cwd, home };
}

describe("team", () => {
  it("show says that a task of version 1 was checked, though the check wasn't stored", async () => {
    const { stdout } = await runHere(["team", "show", "1"], projectWithTeams({ "team-1/team.jsonl": JOURNAL }));
    expect(stdout).toMatch(/completed, checked.*Its check passed/s);
  });

  it("list names each journal and line that it leaves out", async () => {
    const planless = JSON.parse(CHARTER);
    planless.charter.plan.tasks = [];
    const place = projectWithTeams({
      "team-1/team.jsonl": `${JOURNAL}torn\n`,
      "team-2/team.jsonl": JOURNAL.replace('"version":1', '"version":99'),
      "team-3/team.jsonl": `${JSON.stringify(planless)}\n`,
      "team-starting/team.jsonl": "",
      ".DS_Store": "x",
    });
    const { code, stdout, stderr } = await runHere(["team", "list"], place);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^\S+ +partial .*\n$/)]);
    expect(stderr.trimEnd().split("\n")).toEqual([
      expect.stringMatching(/^skipped team-3: .*damaged/),
      expect.stringMatching(/^skipped team-2: .*upgrade/),
      expect.stringMatching(/^skipped 1 damaged line of .*team-1/),
    ]);
  });

  it.each([
    "run plan.json --no-tools",
    "run plan.json --tools read-only",
    "resume --no-tools",
    "resume --tools read-only",
  ])("%s never hands out the tools that the user withheld", async (line) => {
    const place = projectWithTeams({ "team-1/team.jsonl": `${CHARTER}\n` });
    writeFiles(place.cwd, { "plan.json": JSON.stringify(JSON.parse(CHARTER).charter.plan) });
    expect(await runHere(["team", ...line.split(" "), ...scripted([])], place)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(/^Teams need the coding tools/),
    });
  });
});

it("auth with surplus words suggests --, and repeats none of them", async () => {
  const { code, stderr } = await runHere(["auth", "fails", "with", "dummy-key"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("indusagi -- auth ...")]);
  expect(stderr).not.toContain("dummy-key");
});

it("doctor lists the files with rules, and the rules and hosts in force", async () => {
  const cwd = scratchFolder({ ".claude/settings.json": '{"permissions": {"deny": ["Read(./a)"], "allow": ["Edit"]}}' });
  const { stdout } = await runHere(["doctor", "--allow", "Bash(make:*)", "--allow-host", "example.com"], { cwd });
  expect(stdout).toContain(`${cwd}/.claude/settings.json: untrusted`);
  expect(stdout).toMatch(/Rules +deny Read\(\.\/a\)\n +allow Bash\(make:\*\)\nHosts +example.com\n/);
});
