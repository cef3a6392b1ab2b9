import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isInside, isUnder } from "../../../../domain/paths.js";
import { tryOr } from "../../../base/files/file-failures.js";
import { realPath, realPaths } from "../../../base/files/real-path.js";
import { CERTIFICATE_VARIABLES } from "../../../base/process/child-environment.js";
import { isProgram } from "../../../base/process/find-program.js";
import type { SandboxHost } from "../backend.js";
import { layered, type Rule, ruleAbove, ruleAt, rulesFor } from "../rules.js";
import { TEMP_FOLDERS } from "../temp-rules.js";
import { linksTo } from "./links.js";
import { foldersOfOwnProgram } from "./own-program.js";
import { LANGUAGE_SETTINGS, systemPaths } from "./system-paths.js";
import { isProject, knownToolchain, linkedPrograms, plainToolchain, rustToolchain } from "./toolchains.js";

/** The one folder of a package that commands need. We put it on `PATH` ourselves. */
const PACKAGED_RIPGREP = /\/node_modules\/@vscode\/ripgrep[^/]*\/bin$/;

/**
 * Rules that show only what was asked, the system's programs and the `own` folders. `env` helps toolchains to find
 * their files.
 */
export function allowList(host: SandboxHost, asked: readonly Rule[], own: readonly string[]) {
  const programs = new Programs(host, asked);
  const rules = layered([
    ...rulesFor(["/"], "none", "default"),
    ...programs.rules(),
    ...asked,
    ...rulesFor(own, "write", "default"),
  ]);
  const isNeeded = ({ path, access, origin }: Rule) =>
    (access !== "none" && origin !== "default") || access === "write" || access !== ruleAbove(rules, path)?.access;
  return { rules: rules.filter(isNeeded), env: programs.env };
}

/** Finds the system's programs and the toolchains that `PATH` leads to. */
class Programs {
  readonly env: Record<string, string | undefined> = {};
  readonly #shown = new Set<string>();
  readonly #links: Rule[] = [];
  readonly #visited = new Set<string>();
  readonly #ownProgram = foldersOfOwnProgram();
  /** Hidden even if they lie among programs. Other agents' folders usually lie beside this one's. */
  readonly #private: readonly string[];
  /** No folder that holds one of these is shown for being on `PATH`. */
  readonly #sensitiveFolders: readonly string[];

  constructor(
    private readonly host: SandboxHost,
    private readonly asked: readonly Rule[],
  ) {
    const { env, home, project } = host;
    this.#private = [...this.#ownProgram, ...(project ? [dirname(project)] : [])];
    this.#sensitiveFolders = [...this.#private, ...realPaths([home, env.TMPDIR, ...TEMP_FOLDERS])];

    const languages = tryOr([], () => readdirSync("/etc")).filter((name) => LANGUAGE_SETTINGS.test(name));
    for (const path of [...systemPaths(process.platform), ...languages.map((name) => join("/etc", name))]) {
      this.#show(path);
    }
    const folders = [...(env.PATH ?? "").split(":"), ...(env.JAVA_HOME ? [join(env.JAVA_HOME, "bin")] : [])];
    for (const folder of folders) this.#addFolder(folder);
    // The sandbox's way to the network runs on our own Node.
    this.#addProgram(process.execPath);
    this.#show(process.execPath);
    this.#showSafely(CERTIFICATE_VARIABLES.flatMap((name) => env[name]?.split(":") ?? []));
  }

  rules(): Rule[] {
    const isAmongPrograms = (folder: string) => this.#isShown(folder) && !this.#shown.has(folder);
    return [
      ...this.#links,
      ...rulesFor([...this.#shown], "read", "default"),
      ...rulesFor(this.#private.filter(isAmongPrograms), "none", "default"),
    ].filter(({ path }) => !ruleAt(this.asked, path));
  }

  #addFolder(entry: string): void {
    const [folder] = realPaths([entry]);
    if (folder === undefined || this.#isRuled(entry)) return;
    if (PACKAGED_RIPGREP.test(folder)) this.#showSafely([entry]);
    if (`${folder}/`.includes("/node_modules/")) return;

    const isKnown = this.#addToolchain(folder);
    if (!isKnown && !this.#isShown(folder) && (this.#isInProject(folder) || this.#holdsSensitiveFolder(folder))) return;
    this.#showSafely([entry]);
    if (this.#visited.has(folder)) return;
    this.#visited.add(folder);
    for (const { link, target } of linkedPrograms(folder)) {
      if (!this.#isShown(target) && !this.#isRuled(link) && isProgram(target)) this.#addProgram(link);
    }
  }

  /** A program that a link leads to. A lone one is shown without its neighbours. */
  #addProgram(path: string): void {
    const target = realPath(path) ?? path;
    const isKnown = this.#addToolchain(dirname(target));
    const isPackaged = target.includes("/node_modules/") || this.#ownProgram.some((own) => isInside(target, own));
    if (!isKnown && isPackaged) return;
    this.#show(path);
    // A virtual environment's Python is itself a link.
    if (isKnown) this.#addFolder(dirname(target));
  }

  /** True if the toolchain is of a known kind. Only such a one is shown inside the program that embeds us. */
  #addToolchain(folder: string): boolean {
    const known = knownToolchain(folder);
    for (const toolchain of [known, rustToolchain(folder, this.host.env)]) {
      for (const path of toolchain?.paths ?? []) if (!this.#isRuled(path)) this.#show(path);
      Object.assign(this.env, toolchain?.env);
    }
    const isPlain = !known && !this.#isInProject(folder);
    if (isPlain && !this.#holdsSensitiveFolder(dirname(folder))) this.#showSafely(plainToolchain(folder));
    return known !== undefined;
  }

  #showSafely(paths: readonly string[]): void {
    for (const path of paths) {
      const [real] = realPaths([path]);
      if (real !== undefined && !this.#holdsSensitiveFolder(real) && !this.#isRuled(path)) this.#show(path);
    }
  }

  #show(path: string): void {
    const real = realPath(path);
    if (real === undefined) return;
    this.#shown.add(real);
    if (real !== path) this.#links.push(...linksTo(path));
  }

  #isShown(real: string): boolean {
    return isUnder(real, this.#shown);
  }

  /** A home folder is no project, even if it holds a project's files. */
  #isInProject(folder: string): boolean {
    const holders = [folder, dirname(folder)].filter((path) => path !== "/" && path !== realPath(this.host.home));
    return holders.some(isProject) || this.#ownProgram.some((own) => isInside(folder, own));
  }

  #holdsSensitiveFolder(real: string): boolean {
    return this.#sensitiveFolders.some((folder) => isInside(folder, real));
  }

  /** Whether the way to a path leads through the project or the policy's paths, where a command can plant a link. */
  #isRuled(path: string): boolean {
    const { project } = this.host;
    const steps = [path, ...realPaths([path]), ...linksTo(path).map((link) => link.path)];
    return steps.some((step) => ruleAt(this.asked, step) !== undefined || (project && isInside(step, project)));
  }
}
