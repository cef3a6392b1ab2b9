import { resolve } from "node:path";
import { parentsOf } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import { statOf, textOrEmpty, writeStoreFile } from "./disk.js";
import { splitRecords } from "./file-names.js";
import type { RunOptions } from "./process-runner.js";
import { isInReach, type Repository } from "./repository.js";
import { gitDirsOf, withReaderOf } from "./user-repository.js";

/** Ignored even where no `.gitignore` says so. A tracked file or a `!` rule outranks this. */
const DEFAULT_RULES = "node_modules\n.venv\n__pycache__/\n.indusagi-*.tmp\n";

/** Finds ignored paths with the private repository. It reads the user's ignore rules and index, and writes neither. */
export class IgnoreRules {
  readonly #repository: Repository;
  readonly #env: Environment;
  readonly #reach: readonly string[] | undefined;
  readonly #settings = new Map<string, Promise<string>>();

  constructor(repository: Repository, env: Environment, reach?: readonly string[]) {
    this.#repository = repository;
    this.#env = env;
    this.#reach = reach;
  }

  /** The rules that hold beside the `.gitignore` files, as the text of one file. */
  async text(checkout: string | undefined): Promise<string> {
    return (await this.#ruleFiles(checkout)).map(textOrEmpty).join("\n");
  }

  /** The files of rules that hold beside the `.gitignore` files, weakest first. */
  async #ruleFiles(checkout: string | undefined): Promise<string[]> {
    const defaults = `${this.#repository.gitDir}/info/exclude`;
    if (textOrEmpty(defaults) !== DEFAULT_RULES) writeStoreFile(defaults, DEFAULT_RULES);
    const { HOME: home = "/dev/null", XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = this.#env;
    const userDir = `${XDG_CONFIG_HOME || `${home}/.config`}/git`;
    const shared = checkout === undefined ? undefined : gitDirsOf(checkout)?.shared;
    const configs = GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : [`${userDir}/config`, `${home}/.gitconfig`];
    if (shared) configs.push(`${shared}/config`);
    const chosen = (await Promise.all(configs.map((config) => this.#excludesFileIn(config)))).findLast(Boolean);
    const files = [
      resolve(checkout ?? home, chosen ?? `${userDir}/ignore`),
      ...(shared ? [`${shared}/info/exclude`] : []),
    ];
    const reachable = files.filter((file) => isInReach(file, { reach: this.#reach }));
    return [defaults, ...reachable].filter((file) => textOrEmpty(file) !== "");
  }

  /**
   * The topmost ignored paths in `folder`, nested repositories aside. `checkout` is where to find the repository's
   * own rules; its tracked files are never ignored, if it is this folder.
   */
  async ignoredIn(folder: string, checkout: string | undefined, limit: RunOptions["limit"]): Promise<string[]> {
    const rules = (await this.#ruleFiles(checkout)).map((file) => `--exclude-from=${file}`);
    const args = ["ls-files", "-z", "--others", "--ignored", "--directory", ...rules];
    const list = (index: string, env = {}) =>
      this.#repository.git([...args, "--exclude-per-directory=.gitignore"], {
        cwd: folder,
        env: { GIT_WORK_TREE: folder, GIT_INDEX_FILE: index, ...env },
        limit,
      });
    const dirs = checkout === folder ? gitDirsOf(folder) : undefined;
    if (!dirs || !statOf(`${dirs.own}/index`)?.isFile()) return topmost(await list(this.#repository.scratchPath()));
    return topmost(
      await withReaderOf(this.#repository, dirs, (gitDir) => list(`${dirs.own}/index`, { GIT_DIR: gitDir })),
    );
  }

  /** The `core.excludesFile` of an untrusted configuration file, which is queried and never applied. */
  #excludesFileIn(config: string): Promise<string> | string {
    const text = textOrEmpty(config);
    if (!/excludesfile|\[include/i.test(text)) return "";
    const key = `${config}\0${text}`;
    const query = ["config", "--file", config, "--includes", "--type=path", "-z", "core.excludesFile"];
    const options = { env: { HOME: this.#env.HOME }, limit: { ms: 5000, message: `${config} can't be read` } };
    const ask = async () => splitRecords(await this.#repository.git(query, options))[0] ?? "";
    const answer = this.#settings.get(key) ?? ask().catch(() => "");
    this.#settings.set(key, answer);
    return answer;
  }
}

/** Git also lists a folder that merely holds nothing but ignored files, and then lists those too. */
function topmost(output: Buffer): string[] {
  const paths = splitRecords(output).map((path) => path.replace(/\/$/, ""));
  const holders = new Set(paths.flatMap(parentsOf));
  return paths.filter((path) => !holders.has(path));
}
