import { describe, expect, it } from "vitest";
import { childEnvironment } from "../../../src/adapters/base/process/child-environment.js";
import { git, scratchFolder, scratchRepository } from "../../support/scratch.js";
import { scratchShell } from "./shells.js";

const WAITS = "sleep 99; :";

function shellWithWaitingPrograms(env = {}) {
  const gitconfig = `[user]\nname = T\nemail = t@example.com\n[core]\neditor = "${WAITS}"\n[sequence]\neditor = "${WAITS}"`;
  const folder = scratchRepository({ a: "" });
  return scratchShell({ folder, home: scratchFolder({ ".gitconfig": gitconfig }), env });
}

describe("a child's environment", () => {
  it("is the user's, without the withheld names", () => {
    const own = { TERM: "xterm-256color", PAGER: "less", GIT_ASKPASS: "token.sh", DEBIAN_FRONTEND: "text" };
    const env = childEnvironment({ ...own, KEY: "secret" }, ["KEY"]);
    const { EDITOR, GIT_EDITOR, GIT_SEQUENCE_EDITOR, ...rest } = env;
    if (process.platform === "linux") expect(rest).toEqual(own);
    expect([env.KEY, env.TERM, childEnvironment({}, []).TERM]).toEqual([undefined, own.TERM, undefined]);
  });

  it("opens no window to ask for a password", () => {
    const env = childEnvironment({ DISPLAY: ":0", SSH_ASKPASS: "ask" }, []);
    expect(env).toMatchObject({ GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" });
  });

  it.each([{}, { EDITOR: WAITS, VISUAL: WAITS, GIT_EDITOR: WAITS, PAGER: WAITS, GIT_PAGER: WAITS }])(
    "waits for none of the user's editors, pagers or prompts",
    async (env) => {
      const { run } = shellWithWaitingPrograms(env);
      expect((await run("git commit --amend && git rebase -i --root && git --paginate log")).code).toBe(0);
      expect((await run("eval $VISUAL && $EDITOR && echo $EDITOR")).output).toBe("true\n");
      expect((await run("echo url=https://code.test | git credential fill")).output).toMatch(/could not read Username/);
    },
  );

  it.each([
    `EDITOR="echo 'a b' >" git commit --amend`,
    `git -c core.editor="echo 'a b' >" commit --amend`,
    `git -c sequence.editor="echo \\"x git commit --amend -m 'a b'\\" >>" rebase -i --root`,
    `GIT_EDITOR="echo \\"x git commit --amend -m 'a b'\\" >>" git rebase -i --root`,
  ])("lets a command choose git's editor: %s", async (command) => {
    const { run, folder } = shellWithWaitingPrograms();
    await run(command);
    expect(git(folder, "log", "--format=%s")).toBe("a b\n");
  });
});
