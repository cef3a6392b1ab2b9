import type { PermissionMode } from "./permission.js";

/** What would fix a failure. The domain gives a code, and each front door words it for its own users. */
export type Remedy =
  | { readonly code: "raise_step_limit" | "raise_output_limit" | "raise_cost_cap" | "lower_effort" }
  | { readonly code: "free_storage" | "drop_tools" | "check_sandbox" }
  | { readonly code: "widen_mode"; readonly mode: PermissionMode }
  | { readonly code: "allow_host"; readonly host: string }
  | { readonly code: "allow_rule"; readonly rules: readonly string[] }
  /** `canStore` is false for a provider that signs in only through its cloud. */
  | {
      readonly code: "sign_in";
      readonly provider: string;
      readonly variables: readonly string[];
      readonly canStore: boolean;
    }
  | { readonly code: "resume_team"; readonly team: string; readonly usesQueue?: boolean }
  /** Worded as the name of a worker's option, to end "started with". */
  | { readonly code: "worker_model" | "worker_full_mode" };

/** Gives the words, or none if this front door's users have no such remedy. */
export type WordRemedy = (remedy: Remedy) => string;
