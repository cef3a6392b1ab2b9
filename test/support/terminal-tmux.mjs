import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Runs a command in a tmux server of its own, with only the given environment. */
export function inTmux(command, { cwd, env, columns = 100, rows = 30 }) {
  const socket = join(tmpdir(), `indusagi-tmux-${randomUUID().slice(0, 8)}`);
  const options = { env: { PATH: process.env.PATH, LANG: "C.UTF-8", ...env }, encoding: "utf8" };
  const tmux = (...args) => execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], options);
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", cwd, ...command);
  const pid = tmux("display-message", "-p", "#{pane_pid}").trim();
  const screen = (...flags) => tmux("capture-pane", "-p", ...flags);
  return {
    screen,
    /** A tmux format, such as `#{alternate_on}`. */
    show: (format) => tmux("display-message", "-p", format).trim(),
    type: (text) => tmux("send-keys", "-l", "--", text),
    /** Keys by their tmux names, such as `Enter` or `C-c`. */
    press: (...keys) => tmux("send-keys", ...keys),
    paste(text) {
      tmux("set-buffer", "--", text);
      tmux("paste-buffer", "-p");
    },
    resize: (width, height) => tmux("resize-window", "-x", `${width}`, "-y", `${height}`),
    /** Waits until the screen holds all of these, and returns it. */
    async sees(...wanted) {
      for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(40)) {
        const text = screen();
        const missing = wanted.find((part) => !(typeof part === "string" ? text.includes(part) : part.test(text)));
        if (!missing) return text;
        if (Date.now() > deadline) throw new Error(`The screen never showed ${missing}:\n${text}`);
      }
    },
    /** Hangs up, and waits for the command, and all that it started at this terminal, to finish with their files. */
    async close() {
      tmux("kill-server");
      rmSync(socket, { force: true });
      for (const deadline = Date.now() + PATIENCE_MS; isInUse(pid) && Date.now() < deadline; ) await sleep(40);
    },
  };
}

/** A zombie counts as ended: in a container, nothing may ever reap it. */
function isInUse(session) {
  return /^\s*[^Z\s]/m.test(spawnSync("ps", ["-o", "stat=", "-s", session], { encoding: "utf8" }).stdout ?? "");
}
