import { basename, join } from "node:path";
import { once } from "../../domain/once.js";
import { isInside } from "../../domain/paths.js";
import { plainWords } from "../../domain/permissions/command-effects.js";
import type { DependencyHosts, ParsedCommand, SimpleCommand } from "../../ports/command-parser.js";
import type { Environment } from "../../ports/io.js";
import { projectOf } from "../base/files/project.js";
import { realPath } from "../base/files/real-path.js";
import type { Fetch } from "../base/http/fetch.js";
import { findProgram } from "../base/process/find-program.js";
import type { Ecosystem, Lookup, Places } from "./ecosystem.js";
import { git } from "./ecosystems/git.js";
import { go } from "./ecosystems/go.js";
import { jvm } from "./ecosystems/jvm.js";
import { node } from "./ecosystems/node.js";
import { python } from "./ecosystems/python.js";
import { rust } from "./ecosystems/rust.js";
import { projectFiles, textOf } from "./project-files.js";
import { RegistryClient } from "./registry-client.js";
import { ToolAnswers } from "./tool-answers.js";
import type { ToolHost } from "./tool-runner.js";
import { hostOf, isArchive, plainHost, urlsIn } from "./urls.js";

export interface DependencyHostsOptions extends ToolHost {
  readonly home: string;
  readonly loadFetch: () => Promise<Fetch>;
}

/** A part of a command that belongs to an ecosystem. */
interface Invocation {
  readonly program: string;
  readonly args: readonly string[];
  readonly urls: SimpleCommand["urls"];
}

/** One question to `isNeeded`, as it concerns one ecosystem. */
interface Inquiry {
  readonly host: string;
  readonly ecosystem: Ecosystem;
  readonly invocations: readonly Invocation[];
  readonly root: string;
  readonly files: () => readonly string[];
}

const ECOSYSTEMS = [node, python, rust, go, jvm, git];
/** Where a cloud machine serves its credentials. No dependency comes from there. */
const LINK_LOCAL = /^(?:169\.254\.[\d.]+$|fe[89ab][\da-f]:|::ffff:(?:a9fe:|169\.254\.))/;
const SAMPLES_PER_HOST = 3;

export function createDependencyHosts(options: DependencyHostsOptions): DependencyHosts {
  const finder = new HostFinder(options);
  return { isNeeded: (host, command, folder) => finder.isNeeded(plainHost(host), command, folder) };
}

/**
 * The user's and the tools' registries are open to any command. A source that the project or the command names could
 * have been written by the model, so it is open only to a command that runs one of its ecosystem's programs.
 */
class HostFinder {
  readonly #places: Places;
  readonly #answers: ToolAnswers;
  readonly #client: RegistryClient;
  readonly #configured = new Map<Ecosystem, readonly string[]>();
  /** The hosts that commands have been let through to. */
  readonly #reached = new Set<string>();

  constructor(private readonly options: DependencyHostsOptions) {
    const { env, home, project, cacheDir } = options;
    const installed = (program: string) => {
      const path = findProgram(program, env, project);
      return path && realPath(path);
    };
    this.#places = { env, home, installed, sandboxCaches: join(cacheDir, "writable") };
    this.#answers = new ToolAnswers(options);
    this.#client = new RegistryClient(options.loadFetch);
  }

  async isNeeded(host: string, command: ParsedCommand, folder: string): Promise<boolean> {
    if (host === "" || LINK_LOCAL.test(host)) return false;
    const root = projectOf(folder);
    const files = once(() => projectFiles(root, folder));
    const all = invocationsIn(command);
    const inquiries = ECOSYSTEMS.map((ecosystem) => {
      const invocations = all.filter(({ program }) => ecosystem.programs.test(program));
      return { host, ecosystem, invocations, root, files };
    });
    const own = inquiries.filter(({ invocations }) => invocations.length > 0);

    // The cheapest and likeliest lookups come first.
    const steps: [readonly Inquiry[], (inquiry: Inquiry) => Promise<readonly string[]>][] = [
      [own, (inquiry) => this.#registries(inquiry, "invoked")],
      [own, (inquiry) => this.#projectSources(inquiry)],
      [own, (inquiry) => this.#registryDownloads(inquiry, "invoked")],
      [inquiries, (inquiry) => this.#registries(inquiry, "all")],
      [inquiries, (inquiry) => this.#registryDownloads(inquiry, "all")],
      [own, (inquiry) => this.#projectDownloads(inquiry)],
    ];
    for (const [asked, urlsFor] of steps) {
      const found = asked.map(async (inquiry) => (await urlsFor(inquiry)).some((url) => hostOf(url) === host));
      if (!(await isAnyTrue(found))) continue;
      this.#reached.add(host);
      return true;
    }
    return false;
  }

  /** What the user's settings name. A file inside the project is not the user's, since a command can write it. */
  #settings(ecosystem: Ecosystem): readonly string[] {
    const { env, project } = this.options;
    const read = (path: string) => (isInside(realPath(path) ?? path, project) ? "" : textOf(path));
    const urls = this.#configured.get(ecosystem) ?? [
      ...sourcesIn(env, ecosystem),
      ...ecosystem.configured(this.#places, read),
    ];
    this.#configured.set(ecosystem, urls);
    return urls;
  }

  async #registries({ ecosystem, invocations, host }: Inquiry, tools: "invoked" | "all"): Promise<readonly string[]> {
    const settings = this.#settings(ecosystem);
    if (settings.some((url) => hostOf(url) === host)) return settings;
    const answers = ecosystem.questions
      .filter(({ program }) => tools === "all" || invocations.some((one) => one.program === program))
      .map((question) => this.#answers.to(question, settings));
    return [...new Set([...settings, ...(await Promise.all(answers)).flat()])];
  }

  /** A registry is not contacted for a command and a project that have nothing to do with it. */
  async #registryDownloads(inquiry: Inquiry, tools: "invoked" | "all"): Promise<readonly string[]> {
    const { ecosystem, invocations, files } = inquiry;
    const isInUse =
      invocations.length > 0 || files().some((path) => ecosystem.projectFiles.some(([name]) => name.test(path)));
    const registries = await this.#registries(inquiry, tools);
    const relevant = registries.filter((url) => isInUse || this.#reached.has(hostOf(url)));
    const lookup = this.#client.lookup((host) => !LINK_LOCAL.test(host));
    return this.#downloads(inquiry, relevant, lookup);
  }

  async #projectSources({ ecosystem, invocations, root, files }: Inquiry): Promise<readonly string[]> {
    const sources = new Set([
      ...invocations.flatMap(({ args, urls = {} }) => [...ecosystem.named(args), ...sourcesIn(urls, ecosystem)]),
      ...ecosystem.projectFiles.flatMap(([name, read]) =>
        files().flatMap((path) => (name.test(path) ? read(textOf(path)) : [])),
      ),
      ...(ecosystem.untrusted?.(this.#places, root) ?? []),
    ]);
    const questions = [...sources].flatMap((source) => ecosystem.expand?.(source) ?? []);
    const expanded = await Promise.all(questions.map((question) => this.#answers.to(question, [])));
    return [...sources, ...expanded.flat()];
  }

  /** We contact a host that the project names only after a command has. */
  async #projectDownloads(inquiry: Inquiry): Promise<readonly string[]> {
    const sources = await this.#projectSources(inquiry);
    const hosts = sources.map(hostOf);
    const samples = [...this.#reached].flatMap((host) =>
      sources.filter((_, index) => hosts[index] === host).slice(0, SAMPLES_PER_HOST),
    );
    const lookup = this.#client.lookup((host) => this.#reached.has(host));
    return this.#downloads(inquiry, samples, lookup);
  }

  async #downloads({ ecosystem, invocations, files }: Inquiry, sources: readonly string[], lookup: Lookup) {
    const context = { places: this.#places, files, args: invocations.flatMap(({ args }) => args) };
    const found = sources.map((url) =>
      isArchive(url) ? lookup.redirects(url) : ecosystem.downloads(url, lookup, context),
    );
    return (await Promise.all(found)).flat();
  }
}

function sourcesIn(env: Environment, { variables }: Ecosystem): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => (variables?.test(name) ? urlsIn(value) : []));
}

function invocationsIn({ parts }: ParsedCommand): Invocation[] {
  return parts.map((part) => {
    const [program = "", ...written] = part.words.map((word) => word ?? "");
    const [name = "", ...plain] = plainWords(part).map((word) => word ?? "");
    if (/python[\d.]*$/.test(program) && written[0] === "-m")
      return { program: written[1] ?? "", args: written.slice(2), urls: part.urls };
    // Options before the subcommand go last, where their values can't be taken for it.
    return {
      program: basename(name),
      args: [...plain, ...written.slice(0, written.length - plain.length)],
      urls: part.urls,
    };
  });
}

/** Doesn't wait for the others once one is true. */
function isAnyTrue(checks: readonly Promise<boolean>[]): Promise<boolean> {
  const passed = checks.map(async (check) => (await check) || Promise.reject());
  return Promise.any(passed).catch(() => false);
}
