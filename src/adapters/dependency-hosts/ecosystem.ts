import type { Environment } from "../../ports/io.js";

/** Picks the URLs that dependencies come from out of a text. */
export type UrlReader = (text: string) => string[];

/** A way to learn a tool's registries by running it. */
export interface Question {
  readonly program: string;
  /** In these and in `env`, `{scratch}` stands for an empty folder that holds only `files`. */
  readonly args: readonly string[];
  readonly env?: Environment;
  readonly files?: Readonly<Record<string, string>>;
  /** Reads what the tool prints. Without it, the answer is the first host that the tool tries to reach. */
  readonly read?: UrlReader;
}

export interface Places {
  readonly env: Environment;
  readonly home: string;
  /** Where the sandbox keeps its own caches. Commands can write there. */
  readonly sandboxCaches: string;
  /** The real path of a program that is installed outside the project. */
  installed(program: string): string | undefined;
}

/** Looks things up in a registry. A failure gives an empty answer. */
export interface Lookup {
  text(url: string): Promise<string>;
  /** The URL, and each one that it redirects to. */
  redirects(url: string): Promise<string[]>;
}

/** What tells which packages are being installed. */
export interface Context {
  readonly places: Places;
  /** The arguments of the ecosystem's programs in the command. */
  readonly args: readonly string[];
  /** The paths of the project's files. */
  files(): readonly string[];
}

/** How a family of package managers says where dependencies come from. */
export interface Ecosystem {
  readonly programs: RegExp;
  /** The variables whose values name the user's registries. */
  readonly variables?: RegExp;
  readonly questions: readonly Question[];
  /** The registries in the user's own files. `read` gives a file's text. */
  configured(places: Places, read: (path: string) => string): string[];
  /** The project's files, by a pattern for the end of their paths. */
  readonly projectFiles: readonly (readonly [RegExp, UrlReader])[];
  /** The URLs that a command asks to install from. `args` follow the program's name. */
  named(args: readonly string[]): string[];
  /** Other URLs that a command could have chosen, so that they count only as the project's files do. */
  untrusted?(places: Places, root: string): string[];
  /** What to ask about a source that is not yet the URL that the tool will fetch. */
  expand?(source: string): Question[];
  /** Where a registry sends its clients for the files themselves. */
  downloads(registry: string, lookup: Lookup, context: Context): Promise<string[]>;
}
