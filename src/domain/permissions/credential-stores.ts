// Where the usual tools keep credentials. Each path costs a look at the disk before a command, so the list stays short.
import type { Environment } from "../../ports/io.js";
import { isInside, resolvePath } from "../paths.js";

/** Under the home folder. */
const STORES = {
  keys: [".ssh", ".gnupg", ".password-store", ".vault-token", ".netrc", ".config/sops/age", ".config/op", ".kaggle"],
  git: [".git-credentials", ".config/git/credentials", ".config/gh", ".config/hub", ".config/glab-cli"],
  packages: [
    ".pypirc",
    ".gem/credentials",
    ".local/share/gem/credentials",
    ".local/share/uv/credentials",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".m2/settings-security.xml",
    ".composer/auth.json",
    ".config/composer/auth.json",
    ".config/pypoetry/auth.toml",
    ".ivy2/.credentials",
    ".sbt/.credentials",
    ".hex/hex.config",
  ],
  databases: [".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".dbt/profiles.yml", ".snowflake"],
  clouds: [
    ".aws",
    ".azure",
    ".config/gcloud",
    ".oci",
    ".kube",
    ".docker",
    ".config/containers/auth.json",
    ".config/helm/registry",
    ".config/doctl",
    ".config/rclone",
    ".config/configstore/firebase-tools.json",
    ".config/.wrangler/config",
    ".terraform.d",
    ".terraformrc",
    ".pulumi/credentials.json",
    ".fly/config.yml",
    ".databrickscfg",
    ".s3cfg",
    ".boto",
  ],
  agents: [
    ".config/anthropic",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".qwen/oauth_creds.json",
    ".pi/agent/auth.json",
    ".local/share/opencode/auth.json",
    ".config/github-copilot",
    ".config/goose/secrets.yaml",
    ".config/cursor/auth.json",
    ".aider.conf.yml",
    ".cache/huggingface/token",
    ".cache/huggingface/stored_tokens",
  ],
  histories: [
    ".bash_history",
    ".zsh_history",
    ".histfile",
    ".local/share/fish/fish_history",
    ".local/share/atuin",
    ".python_history",
    ".node_repl_history",
    ".irb_history",
    ".psql_history",
    ".mysql_history",
    ".sqlite_history",
    ".rediscli_history",
    ".mongodb/mongosh",
  ],
};

const LINUX_STORES = [
  ".local/share/keyrings",
  ".local/share/kwalletd",
  ".local/share/com.vercel.cli",
  ".mozilla",
  ".thunderbird",
  ".config/mozilla",
  ".config/google-chrome",
  ".config/chromium",
  ".config/microsoft-edge",
  ".config/BraveSoftware",
  ".config/vivaldi",
  ".config/opera",
  "snap/firefox",
  "snap/chromium",
  ".var/app/org.mozilla.firefox",
];

const MACOS_STORES = [
  ".zsh_sessions",
  ".bash_sessions",
  "Library/Keychains",
  "Library/Cookies",
  "Library/Safari",
  "Library/Containers/com.apple.Safari",
  "Library/Thunderbird",
  "Library/Application Support/Firefox",
  "Library/Application Support/Google/Chrome",
  "Library/Application Support/Chromium",
  "Library/Application Support/Microsoft Edge",
  "Library/Application Support/BraveSoftware",
  "Library/Application Support/Arc",
  "Library/Application Support/com.vercel.cli",
  "Library/Application Support/doctl",
  "Library/Application Support/pypoetry/auth.toml",
  "Library/Application Support/sops/age",
];

/** Variables that move one of those paths, or a folder that holds some. */
const MOVED_BY = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_CACHE_HOME: ".cache",
  GNUPGHOME: ".gnupg",
  PASSWORD_STORE_DIR: ".password-store",
  GH_CONFIG_DIR: ".config/gh",
  GLAB_CONFIG_DIR: ".config/glab-cli",
  CARGO_HOME: ".cargo",
  COMPOSER_HOME: ".composer",
  POETRY_CONFIG_DIR: ".config/pypoetry",
  AZURE_CONFIG_DIR: ".azure",
  CLOUDSDK_CONFIG: ".config/gcloud",
  DOCKER_CONFIG: ".docker",
  PULUMI_HOME: ".pulumi",
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
  HF_HOME: ".cache/huggingface",
};

/** Variables that name a file of credentials or history, or several with colons between. */
const FILE_VARIABLES = [
  "GOOGLE_APPLICATION_CREDENTIALS",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AZURE_FEDERATED_TOKEN_FILE",
  "KUBECONFIG",
  "REGISTRY_AUTH_FILE",
  "RCLONE_CONFIG",
  "TF_CLI_CONFIG_FILE",
  "SOPS_AGE_KEY_FILE",
  "HF_TOKEN_PATH",
  "NETRC",
  "PGPASSFILE",
  "PGSERVICEFILE",
  "HISTFILE",
  "PSQL_HISTORY",
  "MYSQL_HISTFILE",
  "PYTHON_HISTORY",
  "NODE_REPL_HISTORY",
];

export interface Machine {
  readonly home: string;
  /** The working folder, which relative paths in the environment start from. */
  readonly folder: string;
  readonly platform: string;
  readonly env: Environment;
}

/** A store that a variable has moved is listed in its usual place too, where an older copy may lie. */
export function credentialStores({ home, folder, platform, env }: Machine): string[] {
  const usual = [...Object.values(STORES).flat(), ...(platform === "darwin" ? MACOS_STORES : LINUX_STORES)];
  const moved = Object.entries(MOVED_BY).flatMap(([name, from]) => {
    const to = env[name];
    return to ? usual.filter((store) => isInside(store, from)).map((store) => to + store.slice(from.length)) : [];
  });
  const named = FILE_VARIABLES.flatMap((name) => env[name]?.split(":") ?? []);
  if (env.ZDOTDIR) named.push(`${env.ZDOTDIR}/.zsh_history`);

  // A variable is often pointed at `/dev/null` or at a whole folder, just to keep a tool from its usual file.
  const isStore = (path: string) => !isInside(path, "/dev") && ![home, folder, "/tmp"].some((p) => isInside(p, path));
  const elsewhere = [...moved, ...named].map((path) => resolvePath(folder, path)).filter(isStore);
  return [...usual.map((store) => resolvePath(home, store)), ...elsewhere];
}
