// Teams on small projects with real toolchains, through the built command.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../src/adapters/base/process/find-program.js";
import { contentsOf, read, sh } from "../adapters/git/fixtures.js";
import { call } from "../support/agent.js";
import { modelServer, runInShell } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { DONE, mates, run, statuses, task, withoutNamespaces } from "../support/team.js";
import { BACKENDS, COMMIT, pathFor } from "./sandboxes.js";

const FULL = ["--permissions", "full"];
/** Root may mount more than others can, so it runs the command under another id. */
const AS_ORDINARY_USER = process.getuid() === 0 ? ["unshare", "--map-user=1000", "--map-group=1000"] : [];
const CAN_MOUNT = BACKENDS.includes("bubblewrap");

/** A repository at `app`, with a home folder and whatever `prepare` installs or builds. */
function machine(files, prepare = "true") {
  const [top, home] = [scratchFolder(files), scratchFolder()];
  const cwd = join(top, "app");
  const toolchains = { RUSTUP_HOME: join(findProgram("cargo", process.env) ?? "/", "../../../.rustup"), CI: "1" };
  const env = { ...toolchains, PATH: process.env.PATH, HOME: home };
  execFileSync("bash", ["-ec", `git init -q; git add -A; ${COMMIT} -m start; ${prepare}`], { cwd, env, stdio: "pipe" });

  /** Runs a team in which each task makes its calls, and gives the report and each task's results. */
  async function team(tasks, plan = {}, { backend = BACKENDS[0], flags = [], canMount = true, within = [] } = {}) {
    const results = {};
    const server = await modelServer((request) => {
      const title = /Your task: (.*)/.exec(request.userText)?.[1];
      if (title === undefined) return { text: "APPROVED" };
      results[title] = [...(results[title] ?? []), ...request.results];
      return tasks[title][request.step] ?? DONE;
    });
    const whole = { teammates: mates("a", "b"), tasks: Object.keys(tasks).map((title) => task(title)), ...plan };
    writeFiles(top, { "plan.json": JSON.stringify(whole) });
    const PATH = canMount ? pathFor(backend) : `${withoutNamespaces()}:${pathFor(backend)}`;
    const options = { cwd, home, env: { ...toolchains, ...server.env, PATH } };
    const line = `indusagi team run ../plan.json ${flags.join(" ")} </dev/null`;
    const { stdout, stderr } = await runInShell(line, { ...options, within });
    expect(stdout, stderr).toMatch(/^\{/);
    return { report: JSON.parse(stdout), results, stderr };
  }
  return { cwd, home, team };
}

/** Installs a package as editable, in the way that pip does for a `src` layout. */
const editable = (site) => `site=$(${site}); mkdir -p "$site"; echo "$PWD/src" > "$site/__editable__.app.pth"`;
const inVenv = (folder) =>
  `python3 -m venv --without-pip ${folder}; ${editable(`${folder}/bin/python -c 'import site; print(site.getsitepackages()[0])'`)}`;
const python = (prepare, interpreter, needsMount) => ({
  files: { "app/src/app/__init__.py": "from app.core import one\n", "app/src/app/core.py": "one = 1\n" },
  prepare,
  verify: `${interpreter} -c 'import app'`,
  good: "echo 'two = 2' > src/app/more.py",
  bad: "echo 'uno = 1' > src/app/core.py",
  needsMount,
});

/** Builds with Debian's own copy of the compiler plugin, so that nothing is fetched. */
const MAVEN =
  "MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B -q -o -Dmaven.repo.local=/usr/share/maven-repo compiler:compile";
const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>test</groupId><artifactId>app</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId><version>3.1</version></plugin></plugins></build>
</project>`;

const PROJECTS = {
  "a pnpm workspace": {
    files: {
      "app/.gitignore": "node_modules\ndist\n",
      "app/package.json": '{"private":true}',
      "app/pnpm-workspace.yaml": "packages: [lib, cli]",
      "app/lib/package.json": '{"name":"lib","version":"1.0.0"}',
      "app/lib/index.js": "exports.one = require('./dist/one.js')",
      "app/cli/package.json": '{"dependencies":{"lib":"workspace:*"},"scripts":{"test":"node main.js"}}',
      "app/cli/main.js": "require('assert').equal(require('lib').one, 1)",
    },
    prepare: "pnpm install --offline; mkdir lib/dist; echo 'module.exports = 1' > lib/dist/one.js",
    verify: "pnpm -r test",
    good: "echo '// more' >> cli/main.js",
    bad: "echo 'exports.one = 2' > lib/index.js",
  },
  "Python in a venv inside": python(inVenv(".venv"), ".venv/bin/python", false),
  "Python in a venv outside": python(inVenv("../venv"), "../venv/bin/python", true),
  "Python installed for the user": python(editable("python3 -m site --user-site || true"), "python3", true),
  "Cargo with a crate beside it": {
    files: {
      "shared/Cargo.toml": '[package]\nname = "shared"\nversion = "0.1.0"\n',
      "shared/src/lib.rs": "pub const ONE: u8 = 1;",
      "app/.gitignore": "target\nCargo.lock\n",
      "app/Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\nshared = { path = "../shared" }\n',
      "app/src/lib.rs": "extern crate shared;\npub const ONE: u8 = shared::ONE;\n",
    },
    prepare: "cargo check --offline",
    verify: "cargo check --offline",
    good: "echo Notes > README.md",
    bad: "echo 'syntax error' >> src/lib.rs",
  },
  "a Go module": {
    files: {
      "app/go.mod": "module app\n\ngo 1.19\n",
      "app/one/one.go": "package one\n\nconst One = 1\n",
      "app/two/two.go": 'package two\n\nimport "app/one"\n\nconst Two = one.One + 1\n',
    },
    verify: "go build ./...",
    good: "echo 'const Three = 3' >> two/two.go",
    bad: "echo 'package one' > one/one.go",
  },
  Maven: {
    files: { "app/.gitignore": "target\n", "app/pom.xml": POM, "app/src/main/java/App.java": "class App {}\n" },
    prepare: MAVEN,
    verify: MAVEN,
    good: "echo 'class More extends App {}' > src/main/java/More.java",
    bad: "echo 'class App { int x = ; }' > src/main/java/App.java",
  },
  CMake: {
    files: {
      "app/.gitignore": "build\n",
      "app/CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c)\n",
      "app/main.c": "int main(void) { return 0; }\n",
    },
    prepare: "cmake -B build; cmake --build build",
    verify: "cmake -B build && cmake --build build && build/app",
    good: "echo Notes > README.md",
    bad: "echo 'int main(void) { return 1; }' > main.c",
  },
};

const SETTINGS = [
  ...BACKENDS.map((backend) => [backend, { backend }]),
  ["a sandbox that can mount nothing", { backend: BACKENDS.at(-1), canMount: false }],
  ["full permissions", { flags: FULL }],
];

describe.each(SETTINGS)("under %s", (_name, settings) => {
  const isMounted = CAN_MOUNT && settings.canMount !== false;

  it.each(Object.entries(PROJECTS))("no breaking task lands in %s", { timeout: 120_000 }, async (_, project) => {
    const { cwd, team } = machine(project.files, project.prepare);
    const gitData = contentsOf(join(cwd, ".git"));
    const tasks = { good: [run(project.good)], bad: [run(project.bad)] };
    const { report, stderr } = await team(tasks, { verify: project.verify }, settings);
    expect(contentsOf(join(cwd, ".git"))).toEqual(gitData);
    if (isMounted || !project.needsMount) expect(statuses(report), stderr).toEqual(["completed", "failed"]);
    else if (settings.backend) {
      // The environment leads back to the user's tree, which is hidden.
      expect(statuses(report)).not.toContain("completed");
      expect(JSON.stringify(report)).toContain("No module named 'app'");
    }
  });

  it("file tools, searches and commands see the same files, and none that a rule hides", async () => {
    const { cwd, home, team } = machine(
      { "app/sub/a": "old\n", "app/.gitignore": "*.log\n" },
      "echo hush > key; echo made > sub/x.log",
    );
    writeFiles(home, { ".indusagi/settings.json": JSON.stringify({ permissions: { deny: ["Read(key)"] } }) });
    const calls = [
      run('echo made > sub/b; ln -s "$PWD/sub/a" link'),
      call("read_file", { path: "link" }),
      call("write_file", { path: "link", content: "new\n" }),
      call("search_files", { path: "sub", content_pattern: "made|new" }),
      run("cat sub/a; rm link; git cat-file --batch-all-objects --batch | grep -ac hush"),
      run("cat k?y"),
    ];
    const { results, report } = await team({ work: calls }, {}, settings);
    const [found, shown, hidden] = results.work.slice(-3);
    expect(found).toMatch(/sub\/a.*new.*sub\/b.*made/s);
    expect(found).not.toContain("x.log");
    expect(shown).toMatch(/^new\n0\n/);
    if (settings.backend) expect(hidden).not.toContain("hush");
    expect([statuses(report), read(cwd, "sub/a")]).toEqual([["completed"], "new\n"]);
  });

  it.runIf(settings.backend)("the guard watches the workspace's repository, and not the user's", async () => {
    const { cwd, team } = machine({ "app/a": "a" });
    const config = read(cwd, ".git/config");
    const calls = [
      run("git config core.pager planted; git config user.name Kept"),
      run("git config -l --local | tee a"),
    ];
    const { results } = await team({ work: calls }, {}, settings);
    expect(results.work[0]).toMatch(/A change to core.pager in \/(?!proc)\S+ was undone/);
    expect(read(cwd, "a")).toContain("user.name=Kept");
    expect(read(cwd, "a")).not.toContain("planted");
    expect(read(cwd, ".git/config")).toBe(config);
  });

  it("a check judges what the task regenerated and installed, and never its .env", async () => {
    const files = { "app/.gitignore": "*.gen\n.env\nnode_modules\n", "app/schema": "1", "app/package.json": "{}" };
    const { cwd, team } = machine(files, "cp schema schema.gen; echo old > .env");
    const verify = "cmp schema schema.gen && grep old .env && { ! grep dep package.json || test -d node_modules/dep; }";
    const tasks = {
      generate: [run("printf 2 | tee schema schema.gen .env")],
      install: [
        run(`echo '{"dependencies":{"dep":"1"}}' > package.json; mkdir -p node_modules/dep; touch node_modules/dep/a`),
      ],
    };
    const { report, stderr } = await team(tasks, { verify }, settings);
    expect([statuses(report), read(cwd, ".env")], stderr).toEqual([["completed", "completed"], "old\n"]);
    expect(report.advice.join("\n")).toMatch(/Install the project's.*"install".*changed \.env.*schema\.gen/s);
  });

  it("a file that git moves into an ignored folder lands, and what setup made is not left behind", async () => {
    const { cwd, team } = machine({ "app/.gitignore": "test\n*.gen\n", "app/test.c": "code" }, "touch stale.gen");
    const tasks = { move: [run("mkdir test; git mv test.c test/main.c; echo own > own.gen; echo more >> both.gen")] };
    const { report } = await team(tasks, { setup: "rm stale.gen; date | tee setup.gen both.gen" }, settings);
    expect(read(cwd, "test/main.c")).toBe("code");
    expect(report.tasks[0].left_behind).toMatchObject([{ paths: ["both.gen", "own.gen"] }]);
  });
});

it.runIf(CAN_MOUNT)("a mounted workspace's build is warm", { timeout: 60_000 }, async () => {
  const { team } = machine(PROJECTS.CMake.files, PROJECTS.CMake.prepare);
  const { results } = await team({ notes: [run("echo Notes > README.md; cmake --build build")] });
  expect(results.notes[0]).toContain("Built target app");
  expect(results.notes[0]).not.toMatch(/Building|Configuring/);
});

describe.runIf(CAN_MOUNT).each([
  ["this user", {}],
  ["an ordinary user", { within: AS_ORDINARY_USER }],
])("for %s", { timeout: 60_000 }, (_name, settings) => {
  const files = { "app/fixtures/a": "a", "app/docs/b": "b" };
  const rename = `node -e 'fs.renameSync("fixtures", "moved"); fs.renameSync("moved", "fixtures")'`;

  it.each(["verify", "setup"])("a plan's %s may rename a folder, which is no flake", async (field) => {
    const { report } = await machine(files).team({ work: [run("touch new")] }, { [field]: rename }, settings);
    expect([report.status, report.advice], report.reason).toEqual(["completed", undefined]);
  });

  it("a teammate renames a folder, or is told how to", async () => {
    const { cwd, team } = machine(files);
    const calls = [run("git mv docs manual"), run("mv docs docs.tmp && mv docs.tmp docs && git mv docs manual")];
    const { results } = await team({ work: calls }, {}, settings);
    const isRoot = process.getuid() === 0 && !settings.within;
    expect(results.work[0]).toMatch(isRoot ? /^(?!.*cross-device)/s : /mv FOLDER FOLDER.tmp/);
    expect(sh(cwd, "ls -d */*")).toBe("fixtures/a\nmanual/b\n");
  });
});

describe.each([true, false])("submodules, with mounts %s", (canMount) => {
  const SUBMODULE = "git -c protocol.file.allow=always submodule -q";
  const options = { canMount, flags: ["--branch", "team"] };
  /** The library's second commit reaches its repository only after the project has cloned that. */
  function project(prepare = "true") {
    const library = `cd ../lib; git init -qb main; git add -A; ${COMMIT} -m one; cd ../app`;
    const add = `${SUBMODULE} add ../lib lib; ${COMMIT} -am lib; cd ../lib; echo two > code; ${COMMIT} -am two; cd ../app`;
    const made = machine({ "app/a": "a", "lib/code": "one\n" }, `${library}; ${add}; ${prepare}`);
    return { ...made, library: join(made.cwd, "../lib") };
  }
  /** Follows the report's advice, after which the index must hold what the branch does. */
  function expectStagedAsBranch(cwd, report) {
    expect(report.status, JSON.stringify(report)).toBe("completed");
    for (const [, command] of report.advice.join().matchAll(/`(git .*?)`/g)) sh(cwd, command);
    expect(sh(cwd, "git add -A; git diff --cached team; git submodule -q foreach git status --porcelain")).toBe("");
  }

  it("a bump is checked, reaches its dependents and the branch, and is undone", async () => {
    const { cwd, home, library, team } = project();
    const replies = { bump: [run("git -C lib pull -q")], use: [run("cp lib/code used")] };
    const tasks = [task("bump", { target_file: "lib" }), task("use", { depends_on: [0] })];
    const { report } = await team(replies, { tasks, verify: "test -s lib/code" }, options);
    expect(report.tasks, report.reason).toMatchObject([{ checked: true, files: ["lib/code"] }, { checked: true }]);
    expect([read(cwd, "used"), sh(cwd, "git status --porcelain")]).toEqual(["two\n", " M lib\n?? used\n"]);
    expect(sh(cwd, "git -C lib status --porcelain; git rev-parse team:lib")).toBe(sh(library, "git rev-parse HEAD"));
    const undone = await runInShell("indusagi undo --yes", { cwd, home });
    expect([sh(cwd, "git status --porcelain"), read(cwd, "lib/code")], undone.stderr).toEqual(["", "one\n"]);
  });

  it("a bump that breaks the check doesn't land, and a teammate can take it back", async () => {
    const { cwd, team } = project();
    const replies = { bump: [run("git -C lib pull -q"), DONE, run("git -C lib checkout -q HEAD~; touch b")] };
    const { report } = await team(replies, { verify: "grep one lib/code" }, options);
    expect(report.tasks).toMatchObject([{ status: "completed", attempts: 2, files: ["b"] }]);
    expect(sh(cwd, "git status --porcelain; git diff --name-only HEAD team")).toBe("?? b\nb\n");
  });

  it("of two tasks that move one submodule side by side, only the first lands", async () => {
    const { cwd, team } = project();
    const commit = (name) => [run(`cd lib; touch ${name}; git add -A; ${COMMIT} -m ${name}`)];
    const { report } = await team({ one: commit("one"), two: commit("two") }, {}, options);
    expect(report.tasks.map(({ reason }) => reason).join()).toContain("Another task moved the submodule lib");
    expect([report.tasks_completed, sh(cwd, "git -C lib status --porcelain")]).toEqual([1, ""]);
  });

  it.each([
    ["adds one", "true", (library) => `${SUBMODULE} add --depth 1 file://${library} deps/new`],
    ["removes one", "true", () => "git rm -q lib"],
    ["renames one", "true", () => "git mv lib moved"],
    ["commits in one", "true", () => `cd lib; echo own > code; ${COMMIT} -am own`],
    ["checks one out", `${SUBMODULE} deinit lib; rm -rf .git/modules`, () => `${SUBMODULE} update --init`],
  ])("a task %s", async (_what, prepare, commandFor) => {
    const { cwd, library, team } = project(prepare);
    const { report, results } = await team({ change: [run(commandFor(library))] }, { verify: "git status" }, options);
    expect(results.change.at(-1)).toContain("[exit code 0]");
    expectStagedAsBranch(cwd, report);
  });
});

it.runIf(CAN_MOUNT)("checks that run side by side share no port and no temp file", async () => {
  const serve = `node -e 'const server = net.createServer().listen(41234, () => setTimeout(() => server.close(), 500))'`;
  const tasks = ["one", "two"].map((title) =>
    task(title, { verify: `mkdir /tmp/indusagi-lock && ${serve} # ${title}` }),
  );
  const calls = (name) => [run(`mkdir /tmp/indusagi-lock && ${serve} && touch ${name}`)];
  const { report } = await machine({ "app/a": "a" }).team({ one: calls("one"), two: calls("two") }, { tasks });
  expect([report.status, report.advice]).toEqual(["completed", undefined]);
});
