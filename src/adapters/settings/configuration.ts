import type { PermissionMode } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { Settings, ToolCollection } from "../../ports/settings.js";
import type { Locator } from "../base/locator.js";

export interface ConfigurationOptions {
  readonly locator: Locator;
  readonly cwd: string;
  /** The real path of the git root, or else of `cwd`. */
  readonly project: string;
  /** Applies the project's files in full, without storing that. */
  readonly trusted?: boolean;
  readonly providerOf: (modelId: string, profile: Settings) => string | undefined;
  /** The provider that would be used without the project's file. */
  readonly baseProvider: (profile: Settings) => string;
  /** What applies when no file says otherwise. An untrusted project can only narrow these. */
  readonly defaultMode: PermissionMode;
  readonly defaultCollection?: ToolCollection;
}

export interface ConsultedFile {
  readonly path: string;
  readonly state: "missing" | "applied" | "partly applied" | "untrusted" | "ignored";
}

export interface Configuration {
  /** Only what the files set: the commands add their own defaults. */
  readonly settings: Settings;
  readonly notices: string[];
  readonly files: ConsultedFile[];
  /** The profile's file, if a mistake in it dropped a `baseUrl`. A key and a prompt could then go to the wrong host. */
  readonly lostEndpointIn?: string;
  /** Present when trusting the project would change the settings. */
  readonly untrusted?: {
    /** What trusting would enable, in full and safe to print. */
    readonly summary: string;
    /** Trusts the contents that were summarised. Load the configuration again to apply them. */
    trust(): Promise<Result<void>>;
  };
}
