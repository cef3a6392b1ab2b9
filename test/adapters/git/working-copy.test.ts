import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.js";
import { asUser, contentsOf, must, read, setUp, sh } from "./fixtures.js";

async function workspace(prepare = "true") {
  const project = scratchRepository({ "packages/lib/index.js": "lib", a: "a\n", "dist/tracked": "t" });
  writeFiles(project, {
    ".gitignore": "node_modules/\n.env\ndist\n*.log\n",
    ".env": "KEY=1",
    "old.log": "log",
    "node_modules/dep/index.js": "dep",
    "node_modules/other/index.js": "other",
    "packages/lib/node_modules/inner/index.js": "inner",
  });
  sh(project, `ln -s ../packages/lib node_modules/lib; ln -s "$PWD/packages/lib" node_modules/absolute; ${prepare}`);
  const { store, stateDir } = setUp(project);
  const base = must(await store.capture([]));
  const lease = async (key, tree = base) => must(await store.lease({ team: "team", key, base, tree }));
  return { project, store, stateDir, base, lease };
}

describe("a copy", () => {
  it("has the dependencies and .env, which are no changes, and its links stay inside it", async () => {
    const { lease, base } = await workspace();
    const copy = await lease("1");
    expect(copy.bare).toBe(false);
    expect(read(copy.root, ".env") + read(copy.root, "packages/lib/node_modules/inner/index.js")).toBe("KEY=1inner");
    expect(existsSync(join(copy.root, "old.log"))).toBe(false);
    for (const link of ["lib", "absolute"]) {
      expect(realpathSync(join(copy.root, "node_modules", link))).toBe(join(copy.root, "packages/lib"));
    }
    expect(sh(copy.root, "git status --porcelain")).toBe("");
    expect(must(await copy.capture([]))).toBe(base);
  });

  it("never writes through to the user's files", async () => {
    const outside = scratchFolder({ "linked/package.json": "{}", "node_modules/shared/index.js": "shared" });
    const { project, lease } = await workspace(
      `ln -s ${outside}/linked node_modules/linked; ln -s ${outside}/node_modules packages/node_modules
       mkdir -p env/bin; echo '*' > env/.gitignore; touch env/pyvenv.cfg
       printf '#!/bin/sh\\ntouch %s/env/installed' "$PWD" > env/bin/pip; chmod +x env/bin/pip`,
    );
    const everything = () => [project, outside].map((folder) => contentsOf(folder, { times: true, skip: "" }));
    const before = everything();
    const { root } = await lease("1");
    sh(
      root,
      "for f in .env node_modules/*/index.js node_modules/linked/new packages/node_modules/*/*; do echo x >> $f; done",
    );
    sh(root, "env/bin/pip");
    expect(existsSync(join(root, "env/installed"))).toBe(true);
    expect(everything()).toEqual(before);
  });

  it("doesn't take in a private folder that a link among the dependencies points to", async () => {
    const secrets = scratchFolder({ key: "key" });
    const { lease } = await workspace(`ln -s ${secrets} node_modules/planted`);
    expect(lstatSync(join((await lease("1")).root, "node_modules/planted")).isSymbolicLink()).toBe(true);
  });

  it("shows a git diff against its base, without writing to the store", async () => {
    const { lease, stateDir } = await workspace();
    const first = await lease("1");
    sh(first.root, "echo earlier >> a");
    const copy = await lease("2", must(await first.capture([])));
    const stored = contentsOf(join(stateDir, "snapshots"));
    expect(sh(copy.root, "echo now >> a; git diff; git commit -qam work")).toContain("+earlier\n+now\n");
    expect(contentsOf(join(stateDir, "snapshots"))).toEqual(stored);
  });

  it.each([
    "git add -A; git commit -qm work; git checkout -qb other",
    "rm -rf .git",
    "rm .gitignore; git checkout -q .gitignore; echo new >> .git/info/exclude; git config core.worktree /nowhere",
  ])("is captured by its files after `%s`", async (command) => {
    const { lease, store, base } = await workspace();
    const copy = await lease("1");
    sh(copy.root, `echo x | tee new dist/tracked dist/output; ${command}`);
    expect(must(await store.changes(base, must(await copy.capture([]))))).toEqual([
      { path: "dist/tracked", change: "modified" },
      { path: "new", change: "added" },
    ]);
  });

  it("keeps .env out of its tree even when .gitignore is removed", async () => {
    const { lease, store, base } = await workspace();
    const copy = await lease("1");
    sh(copy.root, "rm .gitignore");
    const changes = must(await store.changes(base, must(await copy.capture([]))));
    expect(changes).toEqual([{ path: ".gitignore", change: "deleted" }]);
  });

  it("carries nothing over to its next task", async () => {
    const { lease } = await workspace();
    const outside = scratchFolder({ precious: "p" });
    const first = await lease("1");
    const fresh = contentsOf(first.root);
    const untouched = lstatSync(join(first.root, "node_modules/other/index.js")).ctimeMs;
    sh(
      first.root,
      `printf DEP > node_modules/dep/index.js; mkdir node_modules/added empty; rm node_modules/lib
      echo b > a; chmod 600 .gitignore; echo x | tee .env dist/output stray; git stash -q; echo b > a; chmod 500 dist
      rm -r packages/lib/node_modules; ln -s ${outside} packages/lib/node_modules`,
    );
    await first.release();
    const second = await lease("2");
    expect(second.root).toBe(first.root);
    expect(contentsOf(second.root)).toEqual(fresh);
    expect(sh(second.root, "git stash list")).toBe("");
    expect(readdirSync(outside)).toEqual(["precious"]);
    expect(lstatSync(join(first.root, "node_modules/other/index.js")).ctimeMs).toBe(untouched);
  });

  it.each([
    "cp -p a .git/a; echo b > a; touch -r .git/a a",
    "mv one swap; mv two one; mv swap two",
    "mv one moved; ln -s moved one",
    "rm a; mkdir -p a/b; touch a/b/c a/b/ignored.log",
    "rm -r one; echo file > one; chmod +x two/same",
    "git init -q one; git init -q new; echo hidden > new/.gitignore; touch one/added new/hidden new/shown",
    "mkfifo one/pipe; touch \"$(printf 'one/\\377')\" 'two/[a]*\nb' two/ignored.log; rm two/same",
  ])("is captured as a full scan would see it, and is then reused clean, after `%s`", async (command) => {
    const { lease } = await workspace("mkdir one two; echo 1 > one/same; echo 2 > two/same");
    const copy = await lease("1");
    const fresh = contentsOf(copy.root);
    sh(copy.root, command);
    const scanned = must(await setUp(copy.root).store.capture([]));
    expect(must(await copy.capture([]))).toBe(scanned);
    await copy.release();
    expect(contentsOf((await lease("2")).root)).toEqual(fresh);
    expect(sh(copy.root, "find . -name .git")).toBe("./.git\n");
  });

  it("holds the tree's version of a file in a dependency folder, and captures an edit to it", async () => {
    const { lease, store, project } = await workspace();
    const target = "node_modules/dep/index.js";
    const tree = must(await store.capture([target]));
    sh(project, `printf new > ${target}`);
    const copy = await lease("1", tree);
    expect(read(copy.root, target)).toBe("dep");
    sh(copy.root, `printf DEP > ${target}`);
    const changes = must(await store.changes(tree, must(await copy.capture([target]))));
    expect(changes).toEqual([{ path: target, change: "modified" }]);
  });

  it("is made afresh if we were killed while filling it", async () => {
    const { lease } = await workspace();
    const first = await lease("1");
    const fresh = contentsOf(first.root);
    await first.release();
    sh(first.root, "echo b > a; rm ../../checked-out; touch ../../index.lock");
    expect(contentsOf((await lease("2")).root)).toEqual(fresh);
  });

  it("gets what the user installed meanwhile", async () => {
    const { lease, project } = await workspace();
    await (await lease("1")).release();
    await asUser(project, "printf newer > node_modules/dep/index.js");
    expect(read((await lease("2")).root, "node_modules/dep/index.js")).toBe("newer");
  });

  it("comes back as it was left to a lease that was never released", async () => {
    const { lease, project, stateDir, base } = await workspace();
    await lease("other");
    const copy = await lease("1");
    sh(copy.root, "echo half > done");
    const again = must(await setUp(project, { stateDir }).store.lease({ team: "team", key: "1", base, tree: base }));
    expect(read(again.root, "done")).toBe("half\n");
  });

  it("is bare until prepared, and then gets what the setup made afresh each time", async () => {
    const { store } = setUp(scratchFolder({ ".gitignore": "generated" }));
    const base = must(await store.capture([]));
    const lease = async (key) => must(await store.lease({ team: "team", key, base, tree: base }));
    const first = await lease("setup");
    expect(first.bare).toBe(true);
    sh(
      first.root,
      "mkdir -p node_modules/dep; echo dep > node_modules/dep/a; ln -s .. node_modules/self; touch generated",
    );
    const prepared = contentsOf(first.root);
    await first.markPrepared();
    sh(first.root, "echo broken | tee node_modules/dep/a generated");
    await first.release();
    for (const key of ["1", "2"]) {
      const copy = await lease(key);
      expect(copy.bare).toBe(false);
      expect(contentsOf(copy.root)).toEqual(prepared);
      sh(copy.root, "echo broken | tee node_modules/dep/a generated");
      await copy.release();
    }
  });

  it("is one of 32 at once, all removed with their team", async () => {
    const { lease, store, stateDir } = await workspace();
    const copies = await Promise.all(Array.from({ length: 32 }, (_, key) => lease(String(key))));
    expect(new Set(copies.map(({ root }) => root)).size).toBe(32);
    await store.discard("team");
    expect(readdirSync(join(stateDir, "copies"))).toEqual([]);
    await expect.poll(() => readdirSync(join(stateDir, "trash")), { timeout: 20_000 }).toEqual([]);
  });

  it("is removed along with what an interrupted removal left, read-only folders included", async () => {
    const { lease, store, stateDir } = await workspace();
    sh((await lease("1")).root, "chmod 500 dist");
    writeFiles(stateDir, { "trash/earlier/1/work/a": "a" });
    await store.discard("team");
    await expect.poll(() => readdirSync(join(stateDir, "trash")), { timeout: 20_000 }).toEqual([]);
  });
});
