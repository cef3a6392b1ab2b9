// What every kind of workspace must do. Mounted kinds run it as a service test.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.js";
import { asUser, contentsOf, must, read, setUp, sh } from "./fixtures.js";

const IDENTITY = "export GIT_{AUTHOR,COMMITTER}_NAME=Test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com";
const SUBMODULE = "git -c protocol.file.allow=always submodule -q";

/** Opens a store on a project. Each lease can `run` a command as its teammate would, with no sandbox. */
export async function openTeam(project, { mayMount = false, ...overrides } = {}) {
  const { store, stateDir } = setUp(project, overrides);
  onTestFinished(() => store.suspend("team"));
  const base = must(await store.capture([]));
  async function lease(key, more = {}) {
    const copy = must(await store.lease({ team: "team", key, base, tree: base, mayMount, ...more }));
    const { view, readable } = must(await copy.ready());
    expect(view !== undefined).toBe(mayMount);
    const [file, ...args] = [...(view?.enter ?? []), "bash", "-c"];
    const run = (command) =>
      execFileSync(file, [...args, `set -e; ${IDENTITY}; cd "$0"; ${command}`, copy.root], {
        encoding: "utf8",
        stdio: "pipe",
      });
    async function changes(include = []) {
      const listed = must(await store.changes(base, must(await copy.capture(include))));
      return listed.map(({ path, change }) => `${change} ${path}`);
    }
    async function finish() {
      const tree = must(await copy.capture([]));
      const leftovers = must(await copy.keepLeftovers());
      await copy.release();
      return { tree, ...leftovers };
    }
    return { ...copy, readable, reach: (view?.root ?? "") + copy.root, run, changes, finish };
  }
  return { project, store, stateDir, base, lease };
}

export function workspaceSuite(optionsOf = () => ({})) {
  const open = (project, more = {}) => openTeam(project, { ...optionsOf(), ...more });

  async function team(prepare = "true") {
    const project = scratchRepository({ "packages/lib/index.js": "lib", a: "a\n", "dist/tracked": "t" });
    writeFiles(project, {
      ".gitignore": "node_modules/\n.env\ndist\n*.log\n*.gen\ntest\n",
      ".env": "KEY=1",
      "dist/built": "built",
      "schema.gen": "old",
      "node_modules/dep/index.js": "dep",
      "node_modules/other/index.js": "other",
    });
    await asUser(
      project,
      `ln -s ../packages/lib node_modules/lib; ln -s "$PWD/packages/lib" node_modules/abs; ${prepare}`,
    );
    return open(project);
  }

  it("has the ignored files, which are no changes, and its links lead to its own work", async () => {
    const copy = await (await team()).lease("1");
    expect(copy.run("cat .env dist/built; git status --porcelain")).toBe("KEY=1built");
    expect(await copy.changes()).toEqual([]);
    expect(copy.run("printf new > packages/lib/index.js; cat node_modules/{lib,abs}/index.js")).toBe("newnew");
  });

  it("never writes through to the user's files, git data, or linked stores", async () => {
    const outside = scratchFolder({ stored: "stored", "node_modules/shared/index.js": "shared" });
    const { project, lease } = await team(
      `ln ${outside}/stored node_modules/dep/hard; ln -s ${outside}/node_modules packages/node_modules
       mkdir -p env/bin; echo '*' > env/.gitignore; touch env/pyvenv.cfg
       printf '#!/bin/sh\\ntouch %s/env/installed' "$PWD" > env/bin/pip; chmod +x env/bin/pip`,
    );
    // Git renews the time of an object that it borrows, unless a mount or a sandbox stops it.
    const skip = optionsOf().mayMount ? "" : "objects";
    const everything = () => [
      ...[project, outside].map((folder) => contentsOf(folder, { times: true, skip })),
      contentsOf(join(project, ".git/objects")),
    ];
    const before = everything();
    const copy = await lease("1");
    copy.run("for f in a .env node_modules/dep/* packages/node_modules/*/*; do echo x >> $f; done");
    copy.run("env/bin/pip; test -e env/installed; git commit -qam work; git tag new; git config a.b c");
    await copy.finish();
    expect(everything()).toEqual(before);
  });

  it("keeps each file's time, and dates whatever differs from the user's after all that was built", async () => {
    const { lease, project } = await team("touch -d '2020-01-01 00:00:00.123456789' packages/lib/index.js");
    utimesSync(join(project, "schema.gen"), new Date(2100, 0), new Date(2100, 0));
    const first = await lease("1");
    first.run("echo b > a; touch -d 2001-01-01 a");
    const copy = await lease("2", { tree: (await first.finish()).tree });
    const time = "stat -c %y packages/lib/index.js";
    expect(copy.run(time)).toBe(sh(project, time));
    copy.run("test a -nt dist/built; test a -nt schema.gen");
  });

  it("has the project's history, and a git diff of the task's own work", async () => {
    const { lease } = await team("git add -A; git commit -qm second; git tag -a v1 -m v1");
    const first = await lease("1");
    expect(first.run("git describe; git branch --show-current; git blame a")).toMatch(/^v1\nmain\n.*\(Test /);
    first.run("echo landed >> a; echo new > new; rm packages/lib/index.js");
    const base = (await first.finish()).tree;
    const second = await lease("2", { base, tree: base });
    expect(second.run("git status --porcelain; git fsck --no-dangling; echo earlier >> a")).toBe("");
    const copy = await lease("3", { base, tree: (await second.finish()).tree });
    expect(copy.run("echo now >> a; git diff")).toContain(" landed\n+earlier\n+now\n");
    expect(copy.run("git describe")).toMatch(/^v1-1-g/);
  });

  it("takes line ends that git converts for no change", async () => {
    const { lease } = await team(
      "echo 'a text eol=crlf' > .gitattributes; rm a; git checkout -q a; touch -d 2020-01-01 a; git add -A; git commit -qm crlf",
    );
    expect((await lease("1")).run("git log -1 --format=%s; git status --porcelain; cat a")).toBe("crlf\na\r\n");
  });

  it("is a repository of its own in a linked worktree, or where the project has none", async () => {
    const main = scratchRepository({ a: "a\n" });
    const linked = join(scratchFolder(), "linked");
    sh(main, `git worktree add -q -b side ${linked}`);
    const before = sh(main, "git for-each-ref");
    const work = "echo b > a; git diff --name-only; git commit -qam work; git branch --show-current";
    expect((await (await open(linked)).lease("1")).run(`${work}; git log --format=%s`)).toBe("a\nside\nwork\nstart\n");
    expect(sh(main, "git for-each-ref")).toBe(before);
    expect((await (await open(scratchFolder({ a: "a\n" }))).lease("1")).run(work)).toBe("a\nmain\n");
  });

  it("reaches the folders beside the project", async () => {
    const top = scratchFolder({ "one/app/a": "a", "one/shared/b": "b", "two/c": "c" });
    const copy = await (await open(join(top, "one/app"))).lease("1");
    expect(copy.run("cat ../shared/b ../../two/c")).toBe("bc");
  });

  it("lends git neither the store's objects nor a hidden file's content", async () => {
    const { lease, stateDir, store, project } = await team("echo secret > hidden; echo shown > shown");
    must(await store.capture([".env"]));
    const copy = await lease("1", { isHidden: (path) => path === "hidden" });
    const has = (path) =>
      copy.run(`git cat-file -e ${sh(project, `git hash-object ${path}`).trim()} && echo 1 || echo 0`);
    expect([".env", "hidden", "shown"].map(has).join("")).toBe("0\n0\n1\n");
    expect(copy.readable.filter((path) => path.startsWith(join(stateDir, "snapshots")))).toEqual([]);
  });

  it.each([
    "git add -A; git commit -qm work; git checkout -qb other",
    "rm -rf .git",
    "echo broken > .git/index",
    "rm .gitignore; git checkout -q .gitignore; echo new >> .git/info/exclude; git config core.worktree /nowhere",
  ])("is captured by its files after `%s`", async (command) => {
    const copy = await (await team()).lease("1");
    copy.run(`echo x | tee new dist/tracked dist/output; ${command}`);
    expect(await copy.changes()).toEqual(["modified dist/tracked", "added new"]);
  });

  it("captures what its git tracks, even if ignored, but never the user's ignored files unless included", async () => {
    const copy = await (await team()).lease("1");
    copy.run("mkdir test; git mv a test/main.c; echo x | tee dist/new .env test/stray; git add -f dist/new .env");
    expect(await copy.changes()).toEqual(["deleted a", "added dist/new", "added test/main.c"]);
    expect(await copy.changes([".env"])).toContain("added .env");
  });

  it("keeps the user's ignored files out even when .gitignore is removed", async () => {
    const copy = await (await team()).lease("1");
    copy.run("rm .gitignore; echo x >> .env");
    expect(await copy.changes()).toEqual(["deleted .gitignore"]);
  });

  it.each([
    "cp -p a .git/a; echo b > a; touch -r .git/a a",
    "mv one swap; mv two one; mv swap two",
    "mv one packages/lib/deep; mv packages moved; echo x > moved/lib/new; mkdir packages",
    "mv one moved; ln -s moved one",
    "rm -r packages; mkdir -p packages/lib; echo x > packages/lib/other",
    "rm a; mkdir -p a/b; touch a/b/c a/b/ignored.log",
    "rm -r one; echo file > one; chmod +x two/same; chmod 500 two",
    "git init -q one; git init -q new; echo hidden > new/.gitignore; touch one/added new/hidden new/shown",
    "rm a; mkfifo a one/pipe; touch \"$(printf 'one/\\377')\" 'two/[a]*\nb' two/ignored.log ':(x'; rm two/same",
  ])("is captured as a full scan would see it, and is then reused clean, after `%s`", async (command) => {
    const { lease } = await team("mkdir one two; echo 1 > one/same; echo 2 > two/same");
    const copy = await lease("1");
    const fresh = contentsOf(copy.reach);
    const twin = scratchFolder();
    copy.run(`${command}; cp -a . ${twin}; chmod -R u+w ${twin}`);
    expect((await copy.finish()).tree).toBe(must(await setUp(twin).store.capture([])));
    const next = await lease("2");
    expect(contentsOf(next.reach)).toEqual(fresh);
    expect(next.run("find . -name .git")).toBe("./.git\n");
  });

  it("captures the removal of a file that only its tree has", async () => {
    const { lease } = await team();
    const first = await lease("1");
    first.run("touch added");
    const copy = await lease("2", { tree: (await first.finish()).tree });
    copy.run("rm added");
    expect(await copy.changes()).toEqual([]);
  });

  it("has working submodules, lands an edit in one, and hands a bump on", async () => {
    const library = scratchRepository({ code: "one\n" });
    sh(library, "echo two > code; git commit -qam two");
    const { lease } = await team(`${SUBMODULE} add ${library} lib; git -C lib checkout -q HEAD~; git commit -qam lib`);
    const editor = await lease("1");
    expect(editor.run("git status --porcelain; echo x >> lib/code; git -C lib log --format=%s")).toBe("start\n");
    expect(await editor.changes()).toEqual(["modified lib/code"]);

    const bumper = await lease("2");
    bumper.run("git -C lib checkout -q main; echo b > a");
    expect(await bumper.changes()).toEqual(["modified a", "modified lib/code"]);
    const { tree, gitlinks } = await bumper.finish();
    expect(gitlinks).toMatchObject([{ path: "lib", commit: sh(library, "git rev-parse HEAD").trim() }]);

    const later = await lease("3", { base: tree, tree, carry: ["2"] });
    expect(later.run("git submodule -q update; git status --porcelain; cat lib/code")).toBe("two\n");
    expect((await later.finish()).gitlinks).toBeUndefined();
  });

  it("hands a new submodule on with its history", async () => {
    const { lease } = await team();
    const copy = await lease("1");
    copy.run(`${SUBMODULE} add ${scratchRepository({ code: "one\n" })} lib`);
    expect(await copy.changes()).toEqual(["added .gitmodules", "added lib/code"]);
    const { tree } = await copy.finish();
    const later = await lease("2", { base: tree, tree, carry: ["1"] });
    expect(later.run("git status --porcelain; git -C lib log --format=%s")).toBe("start\n");
  });

  it("keeps and names the ignored files that it changed, past the end of its team", async () => {
    const { lease, store } = await team();
    const copy = await lease("1");
    copy.run("echo new | tee .env dist/built node_modules/dep/index.js fresh.gen; printf old > schema.gen");
    const { paths, folder, installed } = await copy.finish();
    await store.discard("team");
    expect([paths, installed, read(folder, ".env")]).toEqual([[".env", "fresh.gen"], undefined, "new\n"]);
  });

  it("keeps the ignored files of a folder that it renamed", async () => {
    const copy = await (await team("mkdir old.gen; echo x > old.gen/file")).lease("1");
    copy.run("mv old.gen new.gen");
    const { paths, folder } = await copy.finish();
    expect([paths, read(folder, "new.gen/file")]).toEqual([["new.gen/file", "old.gen/file"], "x\n"]);
  });

  it("names nothing that setup made, even when that runs again after a restart", async () => {
    const { lease, project, stateDir, store } = await team();
    const first = await lease("1");
    must(await first.setUp(async () => first.run("touch first.gen; rm schema.gen")));
    first.run("touch own.gen");
    await store.suspend("team");
    const again = await (await open(project, { stateDir })).lease("1");
    must(await again.setUp(async () => again.run("touch second.gen")));
    expect((await again.finish()).paths).toEqual(["own.gen"]);
  });

  it("knows which leases it still holds", async () => {
    const { lease, store } = await team();
    await lease("held");
    await (await lease("released")).finish();
    const held = await Promise.all(["held", "released", "unknown"].map((key) => store.isLeased("team", key)));
    expect(held.map(must)).toEqual([true, false, false]);
  });

  it("carries what earlier leases generated, and what they installed for a changed manifest, after a restart", async () => {
    const { lease, project, stateDir, store } = await team();
    const [generator, installer] = [await lease("generator"), await lease("installer")];
    generator.run(
      "echo edited > a; printf new | tee .env schema.gen dist/new node_modules/dep/index.js; rm dist/built",
    );
    installer.run("echo {} > package.json; rm -r node_modules/other; ln -s dep node_modules/added");
    expect(await generator.finish()).toMatchObject({ isCarried: true });
    expect(await installer.finish()).toMatchObject({ isCarried: true, installed: true, paths: [] });
    await store.suspend("team");

    const later = await open(project, { stateDir });
    const copy = await later.lease("check", { carry: ["generator", "unknown", "installer"] });
    expect(copy.run("cat .env schema.gen dist/new node_modules/added/index.js")).toBe("KEY=1newnewdep");
    // What was built from another version of a file must not look fresh.
    copy.run("test ! -e dist/built; test ! -e node_modules/other; test a -nt dist/new");
    expect(await copy.finish()).toEqual({ tree: later.base, paths: [] });
  });

  it("comes back as it was left to a lease that was never released, whatever the user did meanwhile", async () => {
    const { lease, project, stateDir, store, base } = await team();
    await lease("other");
    (await lease("1")).run("echo half > done; rm -r packages");
    await store.suspend("team");
    await asUser(project, "echo later > a; printf newer > node_modules/dep/index.js");

    const later = await open(project, { stateDir });
    expect((await later.lease("2")).run("cat a node_modules/dep/index.js")).toBe("later\nnewer");
    const again = await later.lease("1", { base, tree: base });
    expect([again.resumed, again.run("cat a done")]).toEqual([true, "a\nhalf\n"]);
    const changes = must(await later.store.changes(base, must(await again.capture([]))));
    expect(changes.map(({ path }) => path)).toEqual(["done", "packages/lib/index.js"]);
  });

  it("gets all that the user changed since the last team", async () => {
    const { lease, project, stateDir, store } = await team();
    await (await lease("1")).finish();
    await store.discard("team");
    await asUser(project, "printf DEP > node_modules/dep/index.js; rm -r dist a; mkdir a; touch a/b; git tag later");
    const copy = await (await open(project, { stateDir })).lease("1");
    const files = (root) => Object.entries(contentsOf(root)).filter(([path]) => path !== "node_modules/abs");
    expect([files(copy.reach), copy.run("git tag")]).toEqual([files(project), "later\n"]);
  });

  it("leaves out a profile that lies in the project", async () => {
    const project = scratchRepository({ a: "a" });
    writeFiles(project, { "profile/auth.json": "{}" });
    const profile = join(project, "profile");
    const copy = await (await open(project, { stateDir: join(profile, "state"), exclude: [profile] })).lease("1");
    expect(copy.run("echo b > a; git diff --name-only")).toBe("a\n");
    writeFiles(project, { "profile/journal": "written meanwhile" });
    expect(await copy.changes()).toEqual(["modified a"]);
    expect((await copy.finish()).paths).toEqual([]);
  });

  it("is one of 32 at once, all removed with their team, along with what an interrupted removal left", async () => {
    const { lease, store, stateDir } = await team();
    const copies = await Promise.all(Array.from({ length: 32 }, (_, key) => lease(String(key))));
    for (const [index, copy] of copies.entries()) copy.run(`echo ${index} >> a; chmod 500 dist`);
    expect(copies.map(({ reach }) => read(reach, "a"))).toEqual(copies.map((_, index) => `a\n${index}\n`));
    writeFiles(stateDir, { "trash/earlier/1/work/a": "a" });
    await store.discard("team");
    const left = () =>
      ["copies", "trash"]
        .map((name) => join(stateDir, name))
        .filter(existsSync)
        .flatMap((path) => readdirSync(path));
    await expect.poll(left, { timeout: 20_000 }).toEqual([]);
  });
}
