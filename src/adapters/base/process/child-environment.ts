import type { Environment } from "../../../ports/io.js";

/**
 * Git's editor is the one that the command itself chooses, with `-c` or a variable, and never one from the user's files.
 * With `true`, git keeps the message it prepared, as `rebase --continue` needs, and aborts on an empty one.
 */
const GIT_EDITORS: Environment = {
  GIT_EDITOR: gitEditor("core.editor", `\${VISUAL:-\${EDITOR:-true}}`),
  GIT_SEQUENCE_EDITOR: gitEditor("sequence.editor", "$GIT_EDITOR"),
};

/** With any of these, a program can ask in a window. */
const SCREENS = ["DISPLAY", "WAYLAND_DISPLAY", "VSCODE_GIT_IPC_HANDLE"];

/** These name files of public certificates. */
export const CERTIFICATE_VARIABLES = [
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"],
  ...["GIT_SSL_CAINFO", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO"],
];

/** These say where programs are and how to show text. None holds a secret. */
const SAFE_VARIABLES = [
  ...["PATH", "HOME", "TMPDIR", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TERM", "NO_COLOR"],
  ...["JAVA_HOME", "GOROOT", "RUSTUP_HOME", "CARGO_HOME", "DOTNET_ROOT", "PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT"],
  ...CERTIFICATE_VARIABLES,
];

/** The part of a server's environment that its users' commands may have, with the variables that are `named`. */
export function safeVariables(env: Environment, named: readonly string[] = []): Environment {
  const isKept = (name: string) => SAFE_VARIABLES.includes(name) || name.startsWith("LC_") || named.includes(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name)));
}

/**
 * What a child process inherits: the user's environment without the withheld names. A child has no terminal and no
 * input, which is enough to stop pagers and prompts. Only what could wait for a person all the same is changed.
 */
export function childEnvironment(env: Environment, withheld: readonly string[]): Environment {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name)));
  const hasScreen = process.platform === "darwin" || SCREENS.some((name) => env[name]);
  return {
    // At the end of its input, debconf asks its question again and again. Only root can run it.
    ...(process.getuid?.() === 0 && { DEBIAN_FRONTEND: "noninteractive" }),
    ...kept,
    ...GIT_EDITORS,
    // Without it, programs fall back on vi, which waits even at the end of its input.
    EDITOR: "true",
    ...(env.VISUAL && { VISUAL: "true" }),
    ...(hasScreen && { SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" }),
    ...(hasScreen && (env.GIT_ASKPASS || env.SSH_ASKPASS) && { GIT_ASKPASS: "" }),
  };
}

/** Shell text, to which git appends the file's name. */
function gitEditor(key: string, fallback: string): string {
  const chosen = `case $GIT_CONFIG_PARAMETERS in *${key}*) e=$(git config ${key});; *) e=${fallback};; esac`;
  return `edit() { ${chosen}; eval "$e" '"$@"'; }; edit`;
}
