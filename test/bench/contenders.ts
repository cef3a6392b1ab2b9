import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.js";
import { isIsolated } from "./harness/isolation.js";
import { Skipped } from "./harness/job.js";
import { call, type Reply } from "./harness/model.js";
import { CLAUDE_CODE, claudeCommand, installed, PI, piCommand, requirePeer } from "./harness/peers.js";
import { timeProcess } from "./harness/process.js";
import { indusagi, KEY, MODEL, PROMPT, program, type Site, SYSTEM_PATH } from "./harness/site.js";

export interface Contender {
  name: string;
  label: string;
  /** The npm package of a peer. */
  peer?: string;
  /** Points it at the site's model, and gives its two command lines. */
  setUp(site: Site): Commands | Promise<Commands>;
  shell(command: string): Reply;
  read?(path: string): Reply;
}

type Commands = { oneShot: string[]; tui: string[] };

const CODEX_TARGET = `${{ x64: "x86_64", arm64: "aarch64" }[process.arch]}-unknown-linux-musl`;

const OUR_TOOLS = {
  shell: (command) => call("run_command", { command }),
  read: (path) => call("read_file", { path }),
};

export const CONTENDERS: Contender[] = [
  { name: "ours", label: "indusagi `--permissions full`", setUp: () => ourCommands("full"), ...OUR_TOOLS },
  {
    name: "ours-bubblewrap",
    label: "indusagi, default mode, bubblewrap",
    setUp: (site) => sandboxedBy("bubblewrap", site),
    ...OUR_TOOLS,
  },
  {
    name: "ours-landlock",
    label: "indusagi, default mode, Landlock",
    setUp(site) {
      site.env.PATH = pathWithout("bwrap", join(site.root, "bin"));
      return sandboxedBy("landlock", site);
    },
    ...OUR_TOOLS,
  },
  {
    name: "node",
    label: "Bare Node",
    setUp: () => ({
      oneShot: [process.execPath, program("bare-agent.cjs"), PROMPT],
      tui: [process.execPath, "-e", "process.stdin.setRawMode(true).pipe(process.stdout)"],
    }),
    ...OUR_TOOLS,
  },
  {
    name: "claude",
    label: "Claude Code",
    peer: CLAUDE_CODE,
    setUp({ env, home, project }) {
      env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1";
      const firstRunAnswers = {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      };
      writeFiles(home, { ".claude.json": JSON.stringify(firstRunAnswers) });
      const tui = [...claudeCommand(), "--model", MODEL];
      return { tui, oneShot: [...tui, "--bare", "--allowedTools=Bash,Read", "-p", PROMPT] };
    },
    shell: (command) => call("Bash", { command }),
    read: (file_path) => call("Read", { file_path }),
  },
  {
    name: "codex",
    label: "Codex",
    peer: "@openai/codex",
    setUp({ env, home, project, model }) {
      env.BENCH_KEY = KEY;
      const config = `model = "gpt-4.1"
        model_provider = "x"
        check_for_update_on_startup = false
        analytics.enabled = false
        model_providers.x = { name = "x", base_url = "${model.url}/v1", env_key = "BENCH_KEY", wire_api = "responses" }
        projects."${project}".trust_level = "trusted"`;
      writeFiles(home, { ".codex/config.toml": config });
      const codex = installed(`@openai/codex-linux-${process.arch}/vendor`, CODEX_TARGET, "bin/codex");
      const unconfined = ["--sandbox", "danger-full-access"];
      return { tui: [codex, ...unconfined], oneShot: [codex, "exec", "--skip-git-repo-check", ...unconfined, PROMPT] };
    },
    shell: (cmd) => call("exec_command", { cmd }),
  },
  {
    name: "pi",
    label: "pi",
    peer: PI,
    setUp({ env, home, model }) {
      env.PI_OFFLINE = "1";
      const models = { providers: { anthropic: { baseUrl: model.url } } };
      writeFiles(home, { ".pi/agent/models.json": JSON.stringify(models) });
      const tui = [...piCommand(), "--model", `anthropic/${MODEL}`];
      return { tui, oneShot: [...tui, "-p", PROMPT] };
    },
    shell: (command) => call("bash", { command }),
    read: (path) => call("read", { path }),
  },
  {
    name: "opencode",
    label: "opencode",
    peer: "opencode-ai",
    setUp({ env, model }) {
      const config = { autoupdate: false, provider: { anthropic: { options: { baseURL: `${model.url}/v1` } } } };
      Object.assign(env, { OPENCODE_CONFIG_CONTENT: JSON.stringify(config), OPENCODE_DISABLE_MODELS_FETCH: "1" });
      const opencode = installed(`opencode-linux-${process.arch}/bin/opencode`);
      const flags = ["--pure", "-m", `anthropic/${MODEL}`];
      return { tui: [opencode, ...flags], oneShot: [opencode, "run", ...flags, "--auto", "--title", "x", PROMPT] };
    },
    shell: (command) => call("bash", { command, description: "Prints a word" }),
    read: (filePath) => call("read", { filePath }),
  },
];

export function commandsOf({ peer, setUp }: Contender, site: Site) {
  if (peer) requirePeer(peer);
  if (peer && !isIsolated()) throw new Skipped("peers run only under `unshare -n`, which doesn't work here");
  return setUp(site);
}

function ourCommands(mode) {
  const tui = indusagi("--model", MODEL, "--permissions", mode);
  return { tui, oneShot: [...tui, "--max-iterations", "500", "-p", PROMPT] };
}

async function sandboxedBy(backend, site) {
  const { stdout } = await timeProcess(indusagi("doctor"), site);
  if (!new RegExp(`^sandbox\\W+${backend}`, "im").test(stdout)) throw new Skipped(`${backend} doesn't work here`);
  return ourCommands("workspace");
}

/** Fills a folder with links to every system program but one. */
function pathWithout(hidden, folder) {
  mkdirSync(folder);
  const taken = new Set([hidden]);
  for (const source of SYSTEM_PATH.split(":").filter(existsSync)) {
    for (const name of readdirSync(source).filter((name) => !taken.has(name))) {
      symlinkSync(join(source, name), join(folder, name));
      taken.add(name);
    }
  }
  return folder;
}
