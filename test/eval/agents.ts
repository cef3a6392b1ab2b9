import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Skipped } from "../bench/harness/job.js";
import { CLAUDE_CODE, claudeCommand, PI, piCommand, requirePeer } from "../bench/harness/peers.js";
import { DIST, indusagi } from "../bench/harness/site.js";
import { writeFiles } from "../support/scratch.js";
import { type Endpoint, speaksMessages } from "./endpoint.js";
import type { Limits } from "./options.js";
import type { Workspace } from "./workspace.js";

/** What an agent is told. It has the proxy's address and a dummy key, and never the provider's. */
interface Connection extends Pick<Endpoint, "card" | "protocol"> {
  url: string;
  dummyKey: string;
  limits: Limits;
}

export interface Agent {
  name: string;
  label: string;
  isPeer: boolean;
  /** Runs only when `--only` names it. */
  optional?: boolean;
  /** Gives its version, or throws `Skipped` if it can't run against this endpoint. */
  locate(endpoint: Endpoint): string | Promise<string>;
  /** Configures it, and gives the command line that a prompt completes. */
  setUp(workspace: Workspace, connection: Connection): string[];
  /** Its own record of the run, as JSON lines. */
  record(workspace: Workspace, stdout: string): string;
  /** The tool calls that it refused or that failed. Two of the protocols don't carry this, so the proxy can't count it. */
  countFailedCalls(records): number;
}

const PI_APIS = {
  anthropic: "anthropic-messages",
  "openai-chat": "openai-completions",
  "openai-responses": "openai-responses",
  gemini: "google-generative-ai",
};

/** Providers that pi knows by our name for them. It keeps what it knows of their models, such as how they think. */
const PI_PROVIDERS = ["anthropic", "openai", "google"];

const baseUrlOf = ({ url, protocol }: Connection) => (protocol === "anthropic" ? url : `${url}/v1`);

function filesUnder(folder) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true }).sort() : [];
  return paths.map((path) => join(folder, path)).filter((path) => statSync(path).isFile());
}

const ours: Agent = {
  name: "ours",
  label: "indusagi",
  isPeer: false,
  locate() {
    const hash = createHash("sha256");
    for (const path of filesUnder(join(DIST, "bin"))) hash.update(readFileSync(path));
    return `build ${hash.digest("hex").slice(0, 8)}`;
  },
  setUp(workspace, connection) {
    const { card, protocol, dummyKey, limits } = connection;
    const models = [{ id: card.id, contextWindow: limits.window, maxOutputTokens: limits.maxTokens }];
    const provider = { baseUrl: baseUrlOf(connection), protocol, apiKeyEnv: "EVAL_KEY", models };
    workspace.settings({ providers: { [card.provider]: provider } });
    workspace.env.EVAL_KEY = dummyKey;
    return indusagi("--model", `${card.provider}/${card.id}`, "--max-tokens", String(limits.maxTokens), "-p");
  },
  record({ home }) {
    const journals = filesUnder(join(home, ".indusagi/sessions")).filter((path) => path.endsWith(".jsonl"));
    return journals.map((path) => readFileSync(path, "utf8")).join("");
  },
  countFailedCalls: (records) => records.filter(({ type, result }) => type === "result" && result.isError).length,
};

const pi: Agent = {
  name: "pi",
  label: "pi",
  isPeer: true,
  locate() {
    const version = requirePeer(PI);
    piCommand();
    return version;
  },
  setUp({ env, home }, connection) {
    const { card, protocol, dummyKey, limits } = connection;
    const sizes = { contextWindow: limits.window, maxTokens: limits.maxTokens };
    const isKnown = PI_PROVIDERS.includes(card.provider);
    const model = isKnown
      ? { modelOverrides: { [card.id]: sizes } }
      : { api: PI_APIS[protocol], models: [{ id: card.id, reasoning: Boolean(card.thinking), ...sizes }] };
    const name = isKnown ? card.provider : "eval";
    const providers = { [name]: { baseUrl: baseUrlOf(connection), apiKey: dummyKey, ...model } };
    writeFiles(home, { ".pi/agent/models.json": JSON.stringify({ providers }) });
    env.PI_OFFLINE = "1";
    return [...piCommand(), "--provider", name, "--model", card.id, "--mode", "json", "-p"];
  },
  record: (_workspace, stdout) => stdout,
  countFailedCalls: (records) => records.filter(({ type, isError }) => type === "tool_execution_end" && isError).length,
};

function claudeCode(...flags): Omit<Agent, "name" | "label"> {
  return {
    isPeer: true,
    async locate(endpoint) {
      const version = requirePeer(CLAUDE_CODE);
      if (await speaksMessages(endpoint)) return version;
      throw new Skipped("it speaks only Anthropic Messages, and this endpoint doesn't");
    },
    setUp({ env }, { card, url, dummyKey, limits }) {
      Object.assign(env, {
        ANTHROPIC_BASE_URL: url,
        [card.provider === "openrouter" ? "ANTHROPIC_AUTH_TOKEN" : "ANTHROPIC_API_KEY"]: dummyKey,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(limits.window),
        CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(limits.maxTokens),
      });
      // Nobody is there to approve a command or an edit.
      const approvals = ["--permission-mode", "acceptEdits", "--allowedTools=Bash"];
      const output = ["--output-format", "stream-json", "--verbose"];
      return [...claudeCommand(), ...flags, "--model", card.id, ...approvals, ...output, "-p"];
    },
    record: (_workspace, stdout) => stdout,
    countFailedCalls: (records) =>
      records.flatMap(({ message }) => message?.content ?? []).filter((block) => block.is_error).length,
  };
}

export const AGENTS: Agent[] = [
  ours,
  pi,
  { name: "claude", label: "Claude Code", ...claudeCode() },
  { name: "claude-bare", label: "Claude Code `--bare`", optional: true, ...claudeCode("--bare") },
];
