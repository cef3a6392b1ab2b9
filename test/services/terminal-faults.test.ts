import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/agent.js";
import { binOf, runCli } from "../support/cli.js";
import { scripted } from "../support/in-process.js";
import { eventually, isRunning, pidIn } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";
import { inTmux } from "../support/terminal-tmux.mjs";

/** The built command at a terminal, with its standard error in the file `~/errors`. */
function launch(script, { term = "xterm-256color", flags = [] } = {}) {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  const command = [process.execPath, binOf("indusagi"), "--permissions", "full", ...scripted(script), ...flags];
  const wrapper = ["sh", "-c", `TERM=${term} exec "$@" 2> ~/errors`, "sh"];
  const terminal = inTmux([...wrapper, ...command, "-i", "go"], { cwd, env: { HOME: home } });
  let closing;
  const close = () => (closing ??= terminal.close());
  onTestFinished(close);
  return { ...terminal, close, cwd, home, errors: () => readFileSync(join(home, "errors"), "utf8") };
}

test.each(["xterm-256color", "tmux-256color", "linux", "vt100", "no-such-terminal"])(
  "TERM=%s draws the screen, with nothing on stderr",
  async (term) => {
    const tui = launch([{ text: "Hello." }], { term });
    await tui.sees("Hello.", "Ask a question");
    expect(tui.errors()).toBe("");
  },
);

test.each([[[]], [["--plain"]]])(
  "closing the terminal ends the run and its command, and saves it (%j)",
  async (flags) => {
    const tui = launch([call("run_command", { command: "echo $$ > pid; sleep 77" })], { flags });
    const pids = [await pidIn(tui.cwd), tui.show("#{pane_pid}")];
    await tui.close();
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
    const { stdout } = await runCli("indusagi", ["sessions", "export"], { cwd: tui.cwd, home: tui.home });
    expect([stdout, tui.errors()]).toEqual([
      expect.stringContaining("[stopped]"),
      expect.not.stringMatching(/EIO|crash/),
    ]);
  },
);
