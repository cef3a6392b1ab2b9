// Makes the pictures in docs/images from scripted runs of the built command. Needs tmux and git.
// Usage: node scripts/screenshot.mjs [--dist dist] [--out docs/images] [--columns 100] [--theme dark|light]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { inTmux } from "../test/support/terminal-tmux.mjs";
import { PROJECT, SCENES } from "./screenshot.scenes.mjs";
import { screenToSvg } from "./screenshot.svg.mjs";

const option = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: { dist: option("dist"), out: option("docs/images"), columns: option("100"), theme: option("dark") },
});

for (const scene of SCENES) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "indusagi-picture-")));
  try {
    const path = join(values.out, `${scene.name}.svg`);
    write(path, await picture(scene, home));
    console.log(path);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

async function picture({ script, rows, title, play }, home) {
  const cwd = join(home, "shop");
  const env = { HOME: home, COLORFGBG: values.theme === "light" ? "0;15" : "15;0" };
  for (const [path, content] of Object.entries(PROJECT)) write(join(cwd, path), content);
  execFileSync("git", ["init", "-q"], { cwd });
  write(join(home, "scripted.json"), JSON.stringify(script));
  const command = [process.execPath, resolve(values.dist, "bin/indusagi.cjs"), "--tools", "all"];
  const columns = Number(values.columns);
  const terminal = inTmux([...command, "-m", `scripted/${home}/scripted.json`], { cwd, env, columns, rows });
  try {
    await terminal.sees("context");
    await play(terminal);
    const [x, y] = terminal.show("#{cursor_x} #{cursor_y}").split(" ").map(Number);
    return await screenToSvg(terminal.screen("-e", "-N"), {
      columns,
      rows,
      title,
      theme: values.theme,
      cursor: { x, y },
    });
  } finally {
    await terminal.close();
  }
}

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
