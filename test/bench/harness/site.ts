import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { git, writeFiles } from "../../support/scratch.js";
import { check, checkHolds, Skipped, times } from "./job.js";
import { ANSWER, type Script, startModel } from "./model.js";
import { timeProcess } from "./process.js";

export const DIST = resolve(process.env.TEST_DIST ?? join(import.meta.dirname, "../../../dist"));
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
export const KEY = "dummy-key-for-the-benchmark";
export const MODEL = "claude-sonnet-4-6";
export const PROMPT = "Do the job.";

const PLAIN_COMMIT = ["gc.auto=0", "maintenance.auto=false", "commit.gpgSign=false", "core.hooksPath=/dev/null"];

export const ours = (command, ...args) => [process.execPath, join(DIST, "bin", `${command}.cjs`), ...args];
export const indusagi = (...args) => ours("indusagi", ...args);
export const program = (name) => join(import.meta.dirname, "../programs", name);

export function libraryFolder() {
  const folder = join(DIST, "lib/app");
  if (!existsSync(folder)) throw new Skipped(`${folder} is missing; run npm run build`);
  return folder;
}

/** What one case has to itself for all its runs: a home, a project, an environment and a model. */
export class Site {
  root = realpathSync(mkdtempSync(join(tmpdir(), "indusagi-bench-")));
  home = join(this.root, "home");
  project = join(this.root, "project");
  env: Record<string, string> = { PATH: SYSTEM_PATH, LANG: "C.UTF-8", SHELL: "/bin/bash", HOME: this.home };
  model: Awaited<ReturnType<typeof startModel>>;
  #kept = [];

  constructor() {
    mkdirSync(this.home);
    mkdirSync(this.project);
  }

  async serve(tls?) {
    await this.model?.close();
    this.model = await startModel(tls);
    Object.assign(this.env, { ANTHROPIC_BASE_URL: this.model.url, ANTHROPIC_API_KEY: KEY });
  }

  settings(settings) {
    writeFiles(this.home, { ".indusagi/settings.json": JSON.stringify(settings) });
  }

  /** Makes the project a git repository of `count` committed source files. */
  fill(count) {
    this.commit(Object.fromEntries(times(count, (index) => [sourcePath(index), sourceText(index)])));
  }

  /** Makes the project a git repository of these files, and gives its one commit. */
  commit(files) {
    writeFiles(this.project, files);
    git(this.project, "init", "-q", "-b", "main");
    git(this.project, "add", "-A");
    git(this.project, ...PLAIN_COMMIT.flatMap((setting) => ["-c", setting]), "commit", "-q", "-m", "start");
    return git(this.project, "rev-parse", "HEAD").trim();
  }

  /** Times a command against a script, and checks that it took every reply and printed the last. */
  async converse(argv, script: Script, { prints = ANSWER, talk = undefined } = {}) {
    const heard = this.model.play(script);
    const ran = await timeProcess(argv, this, { talk });
    if (Array.isArray(script)) check(heard.count === script.length, `${heard.count} requests, not ${script.length}`);
    checkHolds(ran.stdout, prints, "the output");
    return { ...ran, heard };
  }

  /** Empties a folder of the profile. */
  forget(folder) {
    rmSync(join(this.home, ".indusagi", folder), { recursive: true, force: true });
  }

  /** Declares a model with this context window and any other traits, and makes it the default. */
  useWindow(contextWindow, traits = {}) {
    const local = {
      protocol: "anthropic",
      baseUrl: this.model.url,
      models: [{ id: "sized", contextWindow, ...traits }],
    };
    this.settings({ defaultModel: "local/sized", providers: { local } });
  }

  /** Closes a server or a worker along with the site. */
  keep(closable) {
    this.#kept.push(closable);
    return closable;
  }

  async close() {
    for (const closable of this.#kept.splice(0).reverse()) await closable.close();
    await this.model?.close();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const sourcePath = (index) => `src/part${Math.floor(index / 100)}/file${index}.ts`;
export const sourceMark = (index) => `mark-${index}-end`;

/** 40 lines and 2.5 KB, with a mark on the last. */
export function sourceText(index) {
  const line = (row) => `export const value${row} = compute(${index}, ${row}); // a plain line`.padEnd(63, ".");
  return `${times(39, line).join("\n")}\n// ${sourceMark(index)}\n`;
}
