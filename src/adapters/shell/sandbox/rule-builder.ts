import { basename, dirname, isAbsolute, join } from "node:path";
import { isInside } from "../../../domain/paths.js";
import type { Environment } from "../../../ports/io.js";
import type { SandboxPolicy } from "../../../ports/shell.js";
import { realFolder } from "../../base/files/private-files.js";
import { realPath, realPaths } from "../../base/files/real-path.js";
import { gitRules } from "../git/git-rules.js";
import { ToolConfig } from "../tool-config/tool-config.js";
import { allowList } from "./allow-list/allow-list.js";
import { homeEnvironment } from "./allow-list/own-home.js";
import type { Backend, SandboxHost } from "./backend.js";
import { type Caches, prepareCaches } from "./caches.js";
import { accessAt, layered, type Rule, ruleAbove, ruleAt, rulesFor } from "./rules.js";
import { boundSockets, RESOLVER_SOCKET, SYSTEM_SOCKETS, socketGuards } from "./sockets.js";
import { type TaskLimits, TEMP_FOLDERS, withEmptyTemp, withOwnTemp } from "./temp-rules.js";

interface RuleRequest {
  readonly policy: SandboxPolicy;
  /** Where commands start. */
  readonly folder: string;
  readonly backend: Backend;
  /** Set for a task, and for an isolated policy. */
  readonly task: TaskLimits | undefined;
  /** Where a task's workspace is mounted. */
  readonly mounted: string | undefined;
}

interface BuiltRules {
  readonly rules: Rule[];
  /** Paths that would change the rules if they appeared, went or led elsewhere. */
  readonly watched: string[];
  /** What to add to commands' environment. */
  readonly env: Environment;
}

/** Turns a policy into rules. It looks at the disk afresh for each sandbox. */
export class RuleBuilder {
  readonly #env: Environment;
  readonly #home: string;
  readonly #caches: Caches;
  readonly #toolConfig: ToolConfig;

  constructor(private readonly host: SandboxHost) {
    const { env, home, cacheDir } = host;
    this.#env = env;
    this.#home = home;
    this.#caches = prepareCaches(env, home, cacheDir);
    this.#toolConfig = new ToolConfig(env, home, cacheDir);
  }

  /** The policy with the scratch folder, and with the sockets that its network rules out. */
  completed(policy: SandboxPolicy, scratch: string, { hasOwnNetwork }: Backend): SandboxPolicy {
    const { readable, hidden, isolated } = policy;
    // An open network would include the user's loopback. The owner of such a policy permits every host.
    const network = isolated && policy.network ? "by-host" : policy.network;
    const services = network === false && hasOwnNetwork ? boundSockets() : [];
    const sockets = network === true ? [] : [RESOLVER_SOCKET, ...services];
    return { ...policy, network, readable: [...readable, scratch], hidden: [...hidden, ...sockets] };
  }

  build(request: RuleRequest): BuiltRules {
    const { policy, folder, task } = request;
    const asked = layered(withProjectGuards(this.#asked(policy), folder));
    return policy.isolated && task ? this.#isolated(request, asked, task) : this.#open(request, asked);
  }

  /** Shows all that isn't hidden. */
  #open(request: RuleRequest, asked: readonly Rule[]): BuiltRules {
    const { policy, folder, backend, task } = request;
    const defaults = this.#defaults(asked, policy.writable.length > 0, task?.temp.path);
    const beforeGit = this.#withStandIns(layered([...defaults, ...asked]));
    const rules = layered([...rulesForGit(beforeGit, request), ...beforeGit]);
    return {
      rules: task && backend.hasOwnTemp ? withOwnTemp(rules, task, this.host) : rules,
      watched: watchedPaths(rules, policy),
      env: this.#environment(rules, folder, backend, task?.temp.path),
    };
  }

  /** Hides all that isn't listed. That includes a git folder which lies outside the project. */
  #isolated(request: RuleRequest, asked: readonly Rule[], { temp }: TaskLimits): BuiltRules {
    const { host } = this;
    const home = (host.isolatedHome && realFolder(host.isolatedHome)) ?? temp.backingFor("home");
    const listed = allowList(host, asked, [home, temp.path]);
    const guards = rulesForGit(listed.rules, request).filter(({ path }) => accessAt(listed.rules, path) === "write");
    const rules = layered([...guards, ...listed.rules]);
    return {
      rules: request.backend.hasOwnTemp ? withEmptyTemp(rules, temp) : rules,
      watched: watchedPaths(rules, request.policy),
      env: { ...listed.env, ...homeEnvironment(host, home, temp.path, rules) },
    };
  }

  /** What to add to the command's environment, so that tools write where they can. */
  #environment(rules: readonly Rule[], folder: string, backend: Backend, taskTemp?: string): Environment {
    const { own } = this.#caches;
    const isHidden = (path: string) => accessAt(rules, path) === "none";
    const isMounted = (path: string) => backend.name === "bubblewrap" && ruleAt(rules, path)?.standIn !== undefined;
    const usualTemp = realPath(this.#env.TMPDIR || "/tmp");
    const needsTemp = own && !(usualTemp && backend.canCreateIn(rules, usualTemp));
    const temp = taskTemp ?? (needsTemp ? realFolder(join(own, "tmp")) : undefined);
    return Object.assign(
      { ...this.#caches.env, ...(temp && { TMPDIR: temp }) },
      own && this.#toolConfig.environment(own, folder, isHidden, temp),
      ...this.#toolConfig.standIns(isHidden).map(({ original, redirect }) => (isMounted(original) ? {} : redirect())),
    );
  }

  #withStandIns(rules: readonly Rule[]): Rule[] {
    const standIns = this.#toolConfig.standIns((path) => accessAt(rules, path) === "none");
    const copies = new Map(standIns.map(({ original, copy }) => [original, copy]));
    return rules.map((rule) => (copies.has(rule.path) ? { ...rule, standIn: copies.get(rule.path) } : rule));
  }

  /** The policy's own rules. Of two for one path, the later wins. */
  #asked({ hidden, writable, readable }: SandboxPolicy): Rule[] {
    const secret = hidden.map((path) => realPath(path) ?? path);
    const isProfile = (path: string) => secret.includes(path) && isInside(this.#caches.own ?? "", path);
    const grantable = (path: string) => isReal(path) && !isProfile(path);
    return [
      ...rulesFor(secret, "none", "asked"),
      ...rulesFor(writable.filter(grantable), "write", "asked"),
      ...rulesFor(readable.filter(grantable), "read", "asked"),
    ];
  }

  #defaults(asked: readonly Rule[], mayWrite: boolean, taskTemp: string | undefined): Rule[] {
    const { own, shared, programs } = this.#caches;
    const isOpen = (path: string) => path !== "/" && !ruleAt(asked, path);
    const temp = rulesFor(realPaths(TEMP_FOLDERS).filter(isOpen), "write", "default");
    const home = rulesFor(realPaths([this.#home]).filter(isOpen), "read", "default");

    // Where a command can already write it could have planted a link, so such a place is not resolved.
    const soFar = layered([...temp, ...home, ...asked]);
    const isSafeToResolve = (path: string) => {
      const place = join(realPath(dirname(path)) ?? dirname(path), basename(path));
      return isAbsolute(path) && isOpen(place) && [path, place].every((one) => accessAt(soFar, one) !== "write");
    };
    const usersTemp = taskTemp ? "" : (this.#env.TMPDIR ?? "");
    const extra = [usersTemp, ...(mayWrite ? shared : [])].filter(isSafeToResolve);
    return [
      ...temp,
      ...rulesFor(extra.flatMap((path) => realFolder(path) ?? []).filter(isOpen), "write", "default"),
      ...home,
      ...rulesFor(programs.filter(isOpen).filter(isReal), "read", "guard"),
      ...socketGuards(this.#env, this.#home).filter(({ path }) => accessAt(asked, path) !== "none"),
      ...rulesFor(own ? [own] : [], "write", "default"),
      ...rulesFor(taskTemp ? [taskTemp] : [], "write", "default"),
      ...rulesFor(realPaths([this.#toolConfig.folder]), "read", "default"),
    ];
  }
}

function watchedPaths(rules: readonly Rule[], { hidden, writable }: SandboxPolicy): string[] {
  const projects = writable.flatMap((path) => [path, join(path, ".git")]);
  return [...rules.map(({ path }) => path), ...hidden, ...projects, ...SYSTEM_SOCKETS];
}

/** A workspace's repository is a plain one, whatever the user's own `.git` leads to. */
function rulesForGit(rules: readonly Rule[], { backend, mounted }: RuleRequest): Rule[] {
  const projects = rules.filter(({ origin, access }) => origin === "asked" && access === "write");
  return projects.flatMap(({ path }) =>
    path === mounted
      ? rulesFor([join(path, ".git/hooks")], "read", "guard")
      : gitRules(path, rules, backend.protectsGit),
  );
}

/** A read-only path in the tree where a command works is only a guard: making files in that tree matters more. */
function withProjectGuards(asked: readonly Rule[], folder: string): Rule[] {
  const unread = layered(asked).filter(({ access }) => access !== "read");
  const project = ruleAt(unread, realPath(folder) ?? folder);
  const isGuard = ({ path, access }: Rule) =>
    access === "read" && project?.access === "write" && ruleAbove(unread, path) === project;
  return asked.map((rule) => (isGuard(rule) ? { ...rule, origin: "guard" } : rule));
}

/** False for a path that has become a link, which would redirect its grant. */
function isReal(path: string): boolean {
  return (realPath(path) ?? path) === path;
}
