import type { Environment } from "../../../ports/io.js";

/** Settings that disable pagers, editors and prompts, since nobody can answer a child process. */
const UNATTENDED: Environment = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  AWS_PAGER: "",
  SYSTEMD_PAGER: "",
  EDITOR: "false",
  VISUAL: "false",
  // Git keeps the message it prepared, as `rebase --continue` needs, and aborts on an empty one.
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  GH_PROMPT_DISABLED: "1",
  SSH_ASKPASS_REQUIRE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  PIP_NO_INPUT: "1",
  TERM: "dumb",
};

/** What a child process inherits: none of the withheld names, and no pager, editor or prompt. */
export function childEnvironment(env: Environment, withheld: readonly string[]): Environment {
  const kept = Object.entries(env).filter(([name]) => !withheld.includes(name));
  return { ...Object.fromEntries(kept), ...UNATTENDED };
}
