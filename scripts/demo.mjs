// Shows the built commands at work, with no key. A script stands in for the model; all else is real.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { FIX, PLAN, PROJECT, TEAM_TESTS, TEAMWORK } from "./demo.story.mjs";

const BIN = fileURLToPath(new URL("../dist/bin", import.meta.url));

const home = realpathSync(mkdtempSync(join(tmpdir(), "indusagi-demo-")));
const project = join(home, "cart");
// No key, setting or conversation of the user's is within reach.
const env = { HOME: home, PATH: `${dirname(process.execPath)}:${process.env.PATH}`, LANG: process.env.LANG };

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

function inProject(program, args, stdio = "pipe") {
  const ran = spawnSync(program, args, { cwd: project, env, stdio, encoding: "utf8" });
  if (ran.error) throw new Error(`can't run ${program}: ${ran.error.message}`);
  return ran;
}

/** Runs one of the two commands in view of the user. Its activity, on standard error, joins the narration. */
function show(command, args, stdout = "inherit") {
  console.log(`$ ${command} ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}`);
  const ran = inProject(process.execPath, [join(BIN, `${command}.cjs`), ...args], ["ignore", stdout, 1]);
  if (ran.status !== 0) throw new Error(`${command} ended with ${ran.signal ?? ran.status}`);
  return ran.stdout;
}

/** The demo runs the tests itself, as the script would claim success whatever happened. */
function expectTests(expected, when) {
  const found = inProject(process.execPath, ["--test"]).status === 0 ? "pass" : "fail";
  console.log(`[demo] ${when}, the project's tests ${found}.`);
  if (found !== expected) throw new Error(`the tests should ${expected}`);
}

function fixTheTest() {
  console.log("\n1. One agent fixes a failing test\n");
  write(project, PROJECT);
  expectTests("fail", "Before the agent");
  show("agent", ["-m", "scripted/../fix.json", "fix the failing test"]);
  expectTests("pass", "After the agent");
}

function runTheTeam() {
  console.log("\n2. A team writes three modules, each in its own copy, and each must pass a check to land\n");
  write(project, TEAM_TESTS);
  expectTests("fail", "Before the team");
  const report = JSON.parse(show("indusagi", ["team", "run", "../plan.json", "-m", "scripted/../team.json"], "pipe"));
  for (const { title, status, attempts, checked } of report.tasks) {
    console.log(`[demo] ${title}: ${status} on attempt ${attempts}, ${checked ? "checked" : "unchecked"}.`);
  }
  expectTests("pass", "After the team");
}

// Ctrl-C also reaches the running command, whose end then leads to the clean-up below.
process.on("SIGINT", () => {});
try {
  console.log("This demo uses a SCRIPTED model: its replies are written in advance, and no AI or network is involved.");
  console.log("The tools, the sandbox, the checks and the files are real, in a temporary project.");
  mkdirSync(project);
  inProject("git", ["init", "--quiet"]);
  write(home, { "fix.json": FIX, "plan.json": PLAN, "team.json": TEAMWORK });
  fixTheTest();
  runTheTeam();
  console.log('\nTo use a real model: export ANTHROPIC_API_KEY=... and run npm start -- -p "your request"');
} catch (error) {
  console.error(`The demo failed: ${error.message}. It needs git and a sandbox; check both with: npm start -- doctor`);
  process.exitCode = 1;
} finally {
  rmSync(home, { recursive: true, force: true });
}
