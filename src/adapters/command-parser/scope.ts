import { resolve } from "node:path";
import type { SyntaxNode } from "unbash";
import { withHome } from "../../domain/paths.js";
import { pathFrom } from "../../domain/permissions/commands/placeholders.js";
import type { Environment } from "../../ports/io.js";
import { isKnown, TEMPORARY, UNKNOWN } from "./unknown.js";

/** These affect later commands even if the line doesn't export them: bash reads them, or the sandbox exports them. */
const ALWAYS_EFFECTIVE = /^(PATH|HOME|TMPDIR|CDPATH|EXECIGNORE|PS4|ENV|BASH\w*|XDG_\w+|\w+_(PROXY|proxy))$/;
/** Bash changes these by itself. */
const SELF_CHANGING =
  /^(_|(OLD)?PWD|S?RANDOM|(EPOCH)?SECONDS|LINENO|REPLY|OPT(ARG|IND)|E?UID|PPID|PIPESTATUS|BASH\w*)$/;

const MAX_FOLDERS = 16;
const MAX_VARIABLES = 256;
const MAX_VALUE_LENGTH = 65_536;
/** The characters that all the variables of a line may expand to. */
const MAX_EXPANSION = 500_000;

/** What is known of a shell's state at one point in a command line. */
export class Scope {
  /** The best guess at the working folder, for finding git's configuration. */
  folder: string;
  /** Every folder that the shell may be in, absolute or relative to where the line starts. */
  folders: readonly string[] = ["."];
  /** The variables that the line has put in the environment. */
  exported: readonly string[] = [];
  /** The settings that `git config` has been given, as `key=value`. */
  gitSettings: readonly string[] = [];
  /** `$1` and onwards. */
  parameters: readonly string[] | undefined;
  exportsAll = false;
  isInFunction = false;

  readonly #env: Environment;
  #values = new Map<string, string>();
  #functions: ReadonlyMap<string, SyntaxNode> = new Map();
  /** Shared by all the scopes of a line. */
  #expansion = { left: MAX_EXPANSION };
  /** Whether `mktemp` gave a variable every value that it has had. Shared too, so that a trap knows it. */
  #isTemporary = new Map<string, boolean>();
  #earlierFolders: readonly string[] = [];
  #isTracking = true;
  #splitsAsUsual = true;
  /** The names that have been assigned, in order. */
  readonly #assigned: string[] = [];

  constructor(folder: string, env: Environment) {
    this.folder = folder;
    this.#env = env;
  }

  /** False once the line has set `IFS`. */
  get splitsAsUsual(): boolean {
    return this.#splitsAsUsual;
  }

  get(name: string): string {
    if (!/^[1-9]\d*$/.test(name)) return this.#values.get(name) ?? (this.#isTemporary.get(name) ? TEMPORARY : UNKNOWN);
    // An unknown word may be several, which would move those after it.
    const leading = this.parameters?.slice(0, Number(name));
    return leading?.every(isKnown) ? (leading[Number(name) - 1] ?? "") : UNKNOWN;
  }

  /** The values that `$name` gives: one, or for `$@` any number. */
  expand(name: string): readonly string[] {
    if (this.#expansion.left < 0) return [UNKNOWN];
    const values = name === "@" ? (this.parameters ?? [UNKNOWN]) : [this.get(name)];
    for (const value of values) this.#expansion.left -= value.length + 1;
    return values;
  }

  set(name: string, value: string): void {
    this.#assigned.push(name);
    this.#isTemporary.set(name, value.startsWith(TEMPORARY) && this.#isTemporary.get(name) !== false);
    if (name === "IFS") this.#splitsAsUsual = false;
    if (this.exportsAll || Object.hasOwn(this.#env, name) || ALWAYS_EFFECTIVE.test(name)) this.export(name);
    const fits = this.#values.size < MAX_VARIABLES && value.length <= MAX_VALUE_LENGTH;
    if (this.#isTracking && fits && !SELF_CHANGING.test(name)) this.#values.set(name, value);
    else this.#values.delete(name);
  }

  export(name: string): void {
    if (!this.exported.includes(name)) this.exported = [...this.exported, name];
  }

  forgetAll(): void {
    this.#values.clear();
    this.parameters = undefined;
  }

  /** For when a later assignment may not do what it says, as with a reference or a trap. */
  stopTracking(): void {
    this.forgetAll();
    this.#isTracking = false;
  }

  define(name: string, body: SyntaxNode): void {
    this.#functions = new Map(this.#functions).set(name, body);
  }

  functionNamed(name: string): SyntaxNode | undefined {
    return this.#functions.get(name);
  }

  changeFolder(path: string): void {
    this.folder = this.resolve(path);
    this.#earlierFolders = distinctFolders([...this.#earlierFolders, ...this.folders]);
    this.folders = distinctFolders(this.placesOf(path));
  }

  /** For `cd -` and `popd`. */
  returnToEarlierFolder(): void {
    const { folders } = this;
    if (this.#earlierFolders.length > 0) this.folders = this.#earlierFolders;
    this.#earlierFolders = distinctFolders([...this.#earlierFolders, ...folders]);
  }

  /** Where a path may lead, in the form of `folders`. */
  placesOf(path: string): string[] {
    return this.folders.map((folder) => pathFrom(folder, this.withHome(path)));
  }

  /** Expands a leading `~`. */
  withHome(path: string): string {
    return withHome(path, this.#env.HOME);
  }

  /** An unknown path is taken for the working folder. */
  resolve(path: string): string {
    if (!isKnown(path)) return this.folder;
    return resolve(this.folder, this.withHome(path));
  }

  /** Follows code that may not run, or not to its end, and then forgets what it set. Tells if that lost anything. */
  perhaps(follow: () => void): boolean {
    const start = this.#assigned.length;
    const known = [...this.#values.keys()];
    const { parameters, folders } = this;
    follow();
    if (folders !== this.folders) this.folders = distinctFolders([...folders, ...this.folders]);
    for (const name of this.#assigned.slice(start)) this.#values.delete(name);
    return parameters !== this.parameters || known.some((name) => !this.#values.has(name));
  }

  /** Follows a function's body, which has its own parameters and may return early. */
  inFunction(args: readonly string[] | undefined, follow: () => void): void {
    const { parameters, isInFunction } = this;
    this.parameters = args;
    this.isInFunction = true;
    this.perhaps(follow);
    this.parameters = parameters;
    this.isInFunction = isInFunction;
  }

  /** For `A=1 command`, where the variables are exported to that command alone. */
  withTemporary(names: readonly string[], assign: () => void, run: () => void): void {
    const { exported } = this;
    const splitsAsUsual = this.#splitsAsUsual;
    assign();
    for (const name of names) this.export(name);
    const start = this.#assigned.length;
    run();
    // What the command itself assigned or exported may stay.
    const assigned = this.#assigned.slice(start);
    const ended = names.filter((name) => !assigned.includes(name));
    for (const name of names) this.#values.delete(name);
    if (ended.includes("IFS")) this.#splitsAsUsual = splitsAsUsual;
    if (ended.length > 0)
      this.exported = this.exported.filter((name) => exported.includes(name) || !ended.includes(name));
  }

  subshell(): Scope {
    const copy = this.newShell();
    copy.parameters = this.parameters;
    copy.exportsAll = this.exportsAll;
    copy.#values = new Map(this.#values);
    copy.#isTracking = this.#isTracking;
    copy.#splitsAsUsual = this.#splitsAsUsual;
    return copy;
  }

  /** The scope of a program that this shell starts. It knows no values. */
  newShell(): Scope {
    const child = new Scope(this.folder, this.#env);
    child.folders = this.folders;
    child.#isTemporary = this.#isTemporary;
    child.exported = this.exported;
    child.gitSettings = this.gitSettings;
    child.#functions = this.#functions;
    child.#expansion = this.#expansion;
    return child;
  }
}

function distinctFolders(folders: readonly string[]): readonly string[] {
  const distinct = [...new Set(folders)];
  return distinct.length > MAX_FOLDERS ? [UNKNOWN] : distinct;
}
