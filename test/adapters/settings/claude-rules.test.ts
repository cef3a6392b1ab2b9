import { join } from "node:path";
import { expect, test } from "vitest";
import { Locator } from "../../../src/adapters/base/locator.js";
import { loadConfiguration } from "../../../src/adapters/settings/load-configuration.js";
import { scratchFolder, writeFiles } from "../../support/scratch.js";

const SHARED = ".claude/settings.json";
const LOCAL = ".claude/settings.local.json";
const rules = (permissions, others = {}) => JSON.stringify({ ...others, permissions });

function setUp(projectFiles, homeFiles = {}) {
  const [project, home] = [scratchFolder(projectFiles), scratchFolder(homeFiles)];
  const options = { locator: new Locator({ HOME: home }), cwd: project, project, defaultMode: "workspace" };
  const load = (more = {}) => loadConfiguration({ ...options, toolNames: ["web_fetch"], ...more });
  return { project, home, load };
}

test("rules that narrow apply at once, and a project's others once trusted", async () => {
  const { load } = setUp(
    {
      [SHARED]: rules({ deny: ["Read(./private.txt)"], allow: ["Bash(make:*)"], defaultMode: "bypassPermissions" }),
      [LOCAL]: rules({ ask: ["Bash(git push:*)"] }, { model: "opus", hooks: { Stop: [] } }),
    },
    { [SHARED]: rules({ deny: ["WebFetch"], allow: ["Bash(ls:*)"] }) },
  );
  const narrowing = { deny: ["WebFetch", "Read(./private.txt)"], ask: ["Bash(git push:*)"] };
  const { settings, untrusted } = await load();
  expect(settings).toEqual({ permissions: { ...narrowing, allow: ["Bash(ls:*)"] } });
  expect(untrusted.summary).toContain('permissions.allow: "Bash(make:*)"');
  await untrusted.trust();
  expect((await load()).settings).toEqual({ permissions: { ...narrowing, allow: ["Bash(ls:*)", "Bash(make:*)"] } });
});

test("trust lasts until what the file allows changes, and leaves other files' trust alone", async () => {
  const { project, load } = setUp({ ".indusagi/settings.json": '{"permissions": "full"}' });
  await (await load()).untrusted.trust();
  writeFiles(project, { [LOCAL]: rules({ allow: ["Bash(make:*)"] }) });
  const asked = await load();
  expect(asked.settings).toEqual({ permissions: { mode: "full" } });
  await asked.untrusted.trust();

  writeFiles(project, { [LOCAL]: rules({ allow: ["Bash(make:*)"], deny: ["Edit"] }, { model: "opus" }) });
  expect((await load()).untrusted).toBeUndefined();
  writeFiles(project, { [LOCAL]: rules({ allow: ["Bash"] }) });
  expect((await load()).settings.permissions.allow).toBeUndefined();
});

test.each([
  '\ufeff// ours\r\n{"permissions": {"deny": ["Edit", "Bash",],},}',
  '{"env": {}, "env": {}, "permissions": {"deny": ["Edit"]}, "permissions": {"deny": ["Bash"], "allow": []}}',
  '{"permissions": {"deny": ["Edit", "Bash"], "ask": null, "allow": ["Skill(pdf)"], "additionalDirectories": [".."]}}',
])("a file is read as people save it (%#)", async (text) => {
  const { settings, notices } = await setUp({ [SHARED]: text }).load();
  expect([settings, notices]).toEqual([{ permissions: { deny: ["Edit", "Bash"] } }, []]);
});

test.each([
  [{ deny: ["Bash(rm:*"] }, "Bash(rm:*"],
  [{ ask: ["Skill(deploy)"] }, "Skill(deploy)"],
  [{ deny: ["KillShell"] }, "KillShell"],
  [{ deny: [{ tool: "Bash" }] }, "not a string"],
  [{ denied: ["Bash"] }, "permissions.denied"],
])("a narrowing rule that isn't understood is named: %j", async (permissions, cause) => {
  const { notices, lostLimitIn } = await setUp({ [SHARED]: rules(permissions) }).load();
  expect([notices, lostLimitIn]).toEqual([[expect.stringContaining(cause)], undefined]);
});

test("a broken file loses a limit only if it has rules that narrow", async () => {
  const { project, load } = setUp({ [SHARED]: '{"permissions": {"deny": ["Bash" "Edit"]}}' });
  expect((await load()).lostLimitIn).toBe(join(project, SHARED));
  writeFiles(project, { [SHARED]: '{"permissions": {"allow": ["Bash" "Edit"], "deny": []}}' });
  const { lostLimitIn, notices } = await load();
  expect([lostLimitIn, notices]).toEqual([undefined, [expect.stringContaining("line 1")]]);
});

test("the root's paths mean the same files from a subfolder", async () => {
  const deny = ["Read(./a)", "Edit(b/**)", "Read(*.pem)", "Read(~/c)", "Read(//d)", "Bash(./run:*)"];
  const { project, load } = setUp({ [SHARED]: rules({ deny }), [`app/${SHARED}`]: rules({ deny: ["Read(./e)"] }) });
  expect((await load({ cwd: join(project, "app") })).settings.permissions.deny).toEqual([
    ...["Read(./e)", "Read(/a)", "Edit(/b/**)", "Read(/**/*.pem)"],
    ...deny.slice(3),
  ]);
});

test("in the home folder, the user's file is no project's", async () => {
  const { home, load } = setUp({}, { [SHARED]: rules({ allow: ["Edit"] }) });
  const { settings, untrusted } = await load({ cwd: home, project: home });
  expect([settings, untrusted]).toEqual([{ permissions: { allow: ["Edit"] } }, undefined]);
});
