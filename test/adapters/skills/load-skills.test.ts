import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Locator } from "../../../src/adapters/base/locator.js";
import { loadSkills } from "../../../src/adapters/settings/skills/load-skills.js";
import { scratchFolder } from "../../support/scratch.js";

const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\n\nDo it.\n\n---\nWell.\n`;
const load = (home, project, cwd = project) => loadSkills({ locator: new Locator({ HOME: home }), project, cwd });
const loadOne = (text) => load(scratchFolder(), scratchFolder({ ".agents/skills/pdf/SKILL.md": text }));

test.each([
  ["a clean file", skill("pdf", "Fills forms"), "Fills forms"],
  ["a BOM and CRLF", `\ufeff${skill("pdf", "फ़ॉर्म 表单").replaceAll("\n", "\r\n")}`, "फ़ॉर्म 表单"],
  ["an unquoted colon", skill("pdf", "Use when: a form\n  needs: filling"), "Use when: a form needs: filling"],
  ["a folded block", skill("pdf", ">\n  Fills\n  forms\nmetadata:\n  version: 1"), "Fills forms"],
  ["a hint that isn't YAML", skill("pdf", '"Fills \\e[2Jforms"\nargument-hint: [in] [out]'), "Fills forms"],
  ["no-break spaces", skill("pdf", "Fills forms").replaceAll(": ", ":\u00a0"), "Fills forms"],
  ["a number", skill("pdf", "1.10"), "1.10"],
  ["no name", skill("", "Fills forms"), "Fills forms"],
])("%s is read", async (_name, text, description) => {
  expect(await loadOne(text)).toEqual({
    skills: [
      { name: "pdf", description, instructions: "Do it.\n\n---\nWell.", path: expect.stringMatching(/SKILL.md$/) },
    ],
    notices: [],
  });
});

test.each([
  ["Just text", "must start with front matter"],
  ["---\nname: pdf\n", "must start with front matter"],
  ["---\nname: pdf\n---\n", "needs a description"],
  ["---\nname: a\nname: b\n---\n", "not valid YAML (line 3"],
  [skill("../pdf", "x"), "its name must be"],
  [skill("pdf", "x".repeat(2 ** 20)), "larger than the limit"],
])("a broken skill is named with its cause (%#)", async (text, cause) => {
  const { skills, notices } = await loadOne(text);
  expect([skills, notices]).toEqual([[], [expect.stringContaining(cause)]]);
  expect(notices[0]).toContain("pdf/SKILL.md");
});

test("the user's skill wins a name, then the nearest, and other files are no skills", async () => {
  const home = scratchFolder({
    ".claude/skills/d/SKILL.md": skill("d", "home"),
    ".agents/skills/c/SKILL.md": skill("c", "home"),
    ".indusagi/skills/c/SKILL.md": skill("c", "profile"),
    ".indusagi/skills/b/SKILL.md": skill("b", "profile"),
  });
  const project = scratchFolder({
    ".claude/skills/b/SKILL.md": `${skill("b", "root")}And more.`,
    ".claude/skills/d/SKILL.md": skill("d", "a copy"),
    ".agents/skills/a/SKILL.md": skill("a", "root"),
    ".agents/skills/README.md": "",
    ".agents/skills/empty/notes.txt": "",
    "my app/.claude/skills/other/SKILL.md": skill("a", "near"),
  });
  const { skills, notices } = await load(home, project, join(project, "my app"));
  expect(skills.map(({ description }) => description)).toEqual(["near", "profile", "profile", "home"]);
  expect(notices).toEqual([`${project}/.claude/skills/b/SKILL.md is ignored, as you have a skill named b.`]);
});

test("only the user's own skills may link outside", async () => {
  const outside = scratchFolder({ "SKILL.md": skill("far", "x") });
  const folder = scratchFolder({ ".agents/skills/README.md": "", "kept/SKILL.md": skill("near", "x") });
  symlinkSync(outside, join(folder, ".agents/skills/far"));
  symlinkSync(join(folder, "kept"), join(folder, ".agents/skills/near"));

  const asProject = await load(scratchFolder(), folder);
  expect(asProject.skills.map(({ path }) => path)).toEqual([join(folder, "kept/SKILL.md")]);
  expect(asProject.notices).toEqual([expect.stringContaining("links outside the project")]);
  const asHome = await load(folder, folder);
  expect([asHome.skills.map(({ name }) => name), asHome.notices]).toEqual([["far", "near"], []]);
});
