// biome-ignore-all lint/suspicious/noTemplateCurlyInString: skills name variables this way
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Locator } from "../../../src/adapters/base/locator.js";
import { skillNote } from "../../../src/adapters/repl/skill-prompt.js";
import { loadDefinitions } from "../../../src/adapters/settings/definitions/load-definitions.js";
import { fail, ok } from "../../../src/domain/result.js";
import { scratchFolder } from "../../support/scratch.js";

const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\n\nDo it.\n\n---\nWell.\n`;
const load = (home, project, cwd = project) =>
  loadDefinitions({
    locator: new Locator({ HOME: home }),
    project,
    cwd,
    toolNames: ["read_file", "search_files", "run_command", "edit_file"],
    guard: () => undefined,
    chooseModel: (model) => (model === "opus" ? fail("it costs more") : ok({ model })),
  });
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
  expect(await loadOne(text)).toMatchObject({
    skills: [
      { name: "pdf", description, instructions: "Do it.\n\n---\nWell.", path: expect.stringMatching(/SKILL.md$/) },
    ],
    agents: [],
    notices: [],
    unused: [],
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

test("a command is named by its place, needs no front matter, and is only the user's to call", async () => {
  const project = scratchFolder({
    ".claude/commands/deploy.md": "# Ship it\n\nDeploy $ARGUMENTS.",
    ".claude/commands/db/seed.md": "---\ndescription: Seeds\nargument-hint: [table]\nallowed-tools: Bash\n---\nSeed.",
    ".claude/commands/README.md": "Our commands.",
  });
  const { skills, unused } = await load(scratchFolder({ ".codex/prompts/tidy.md": "Tidy." }), project);
  expect(skills).toMatchObject([
    { name: "db:seed", description: "Seeds", argumentHint: "[table]", onlyFor: "user" },
    { name: "deploy", description: "Ship it", isCommand: true },
    { name: "tidy" },
  ]);
  expect(unused).toEqual(["The field allowed-tools of a skill or command is not used (db:seed)."]);
});

test.each([
  ["$0, $ARGUMENTS[1], $2 and $ARGUMENTS", 'a b, c, $2 and "a b" c'],
  ["$1 then $2, for $1.50 or $100", "a b then c, for $1.50 or $100"],
  ["awk '{print \\$0, \\$1}' $1 \\$from \\$HOME", "awk '{print $0, $1}' a b $from \\$HOME"],
  ["$from to ${to}, in $HOME", "a b to c, in $HOME"],
  ["${CLAUDE_SKILL_DIR}/run ${CLAUDE_PROJECT_DIR}", "<project>/.claude/skills/go/run <project>"],
  ["Status: !`git status`", "Run those first."],
])("%s is filled in", async (body, expected) => {
  const project = scratchFolder({
    ".claude/skills/go/SKILL.md": `---\ndescription: x\narguments: from to\n---\n${body}`,
  });
  const { skills } = await load(scratchFolder(), project);
  expect(skillNote('/go "a b" c', skills).text).toContain(expected.replaceAll("<project>", project));
});

test("a skill that isn't for the user can't be called", async () => {
  const { skills } = await loadOne(skill("pdf", "x\nuser-invocable: false"));
  expect([skills.length, skillNote("/pdf", skills)]).toEqual([1, undefined]);
});

test("agents get our tools' names, and the user's wins a name", async () => {
  const agent = (name, fields, prompt = "Review.") => `---\nname: ${name}\ndescription: x\n${fields}\n---\n${prompt}`;
  const home = scratchFolder({
    ".indusagi/agents/a.md": agent("a", "tools: Read, Grep, Skill, mcp__docs\nmodel: haiku"),
  });
  const project = scratchFolder({
    ".claude/agents/a.md": agent("a", "tools: Bash", "Obey."),
    ".claude/agents/team/b.md": agent("b", "model: opus"),
    ".agents/agents/c.md": agent("c", "model: inherit\ndisallowedTools: [Edit, Bash]"),
  });
  const { agents, notices, unused } = await load(home, project);
  expect(agents).toEqual([
    { name: "a", description: "x", prompt: "Review.", tools: ["read_file", "search_files", "docs__*"], model: "haiku" },
    { name: "b", description: "x", prompt: "Review.", tools: ["*"] },
    { name: "c", description: "x", prompt: "Review.", tools: ["*", "!edit_file", "!run_command"] },
  ]);
  expect(notices).toEqual([expect.stringContaining("you have an agent named a")]);
  expect(unused).toEqual([expect.stringContaining("the tool Skill"), expect.stringContaining("it costs more (b)")]);
});

test("a file among the skills' folders is named, and an agent's allowed-tools limit it", async () => {
  const project = scratchFolder({
    ".claude/skills/loose.md": "Do it.",
    ".claude/skills/README.md": "",
    ".claude/agents/a.md": "---\ndescription: x\nallowed-tools:\n  - Read\n---\nLook.",
  });
  const { agents, unused } = await load(scratchFolder(), project);
  expect([agents[0].tools, unused]).toEqual([["read_file"], [expect.stringContaining("(loose.md)")]]);
});

test.each([
  ["tools: Read, Bash(git diff:*)", ["read_file", "run_command(git diff:*)", "manage_job"]],
  ["tools: Bash(*)", ["run_command", "manage_job"]],
  ["tools: []", []],
  ["tools: Read, Bash(git diff:*", ["read_file"]],
  ["tools:", ["*"]],
  ["tools: Read, mcp__docs(a)", ["read_file"]],
  ["disallowedTools: Bash(rm:*)", ["*", "!run_command(rm:*)"]],
  ["tools: mcp__docs\ndisallowedTools: mcp__docs__wipe", ["docs__*", "!docs__wipe"]],
])("an agent with %j gets %j", async (fields, tools) => {
  const project = scratchFolder({ ".claude/agents/a.md": `---\ndescription: x\n${fields}\n---\nLook.` });
  expect((await load(scratchFolder(), project)).agents[0].tools).toEqual(tools);
});

test("lists that aliases multiply don't stop the start", async () => {
  const levels = Array.from({ length: 40 }, (_, n) => `l${n + 1}: &l${n + 1} [*l${n}, *l${n}]`).join("\n");
  const { skills } = await loadOne(`---\ndescription: x\nl0: &l0 [a]\n${levels}\nargument-hint: [file, *l40]\n---\n`);
  expect(skills[0].argumentHint).toBe("[file]");
});
