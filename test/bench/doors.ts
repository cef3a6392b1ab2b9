// The interfaces through which a turn can be taken. Each times a whole process, and gives what the model heard.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ANSWER, type Script } from "./harness/model.js";
import { inTerminal } from "./harness/pty.js";
import { indusagi, libraryFolder, ours, PROMPT, program, type Site } from "./harness/site.js";

export interface Terms {
  tools?: string;
  /** The id of a stored conversation to resume. */
  resume?: string;
}

const MAX_STEPS = 5000;

export const DOORS = {
  "`indusagi -p`"(site: Site, script: Script, terms: Terms) {
    return site.converse(indusagi(...flagsOf(terms), "-p", PROMPT), script);
  },
  "`agent`"(site: Site, script: Script, terms: Terms) {
    if (!terms.resume) return site.converse(ours("agent", ...flagsOf(terms), PROMPT), script);
    // Only its REPL resumes.
    const argv = ours("agent", ...flagsOf({ tools: terms.tools }), "--session", journalOf(site, terms.resume));
    return site.converse(argv, script, { talk: ({ stdin }) => stdin.end(`${PROMPT}\n`) });
  },
  Wire(site: Site, script: Script, terms: Terms) {
    const talk = ({ stdin }) => stdin.end(`${JSON.stringify({ type: "submit", input: PROMPT })}\n`);
    return site.converse(indusagi("--json", ...flagsOf(terms)), script, { talk });
  },
  ACP(site: Site, script: Script, { tools, resume }: Terms) {
    const talk = (child) => promptOverAcp(child, site.project, resume);
    return site.converse(indusagi("--acp", ...flagsOf({ tools })), script, { talk });
  },
  "Terminal UI"(site: Site, script: Script, terms: Terms) {
    const heard = site.model.play(script);
    return inTerminal(indusagi(...flagsOf(terms), "-i", PROMPT), site, async ({ startedAt, sees, usage }) => {
      const ms = (await sees(ANSWER)) - startedAt;
      return { figures: { ms, MB: usage().peakMb }, heard };
    });
  },
  Library: embedded("library-turn.mjs"),
  "Chat service": embedded("chat-turn.mjs"),
};

export const journalOf = ({ home }, id) => join(home, ".indusagi/sessions", `${id}.jsonl`);

function embedded(name: string) {
  return (site: Site, script: Script, terms: Terms) => {
    const options = JSON.stringify({ tools: "coding", maxIterations: MAX_STEPS, ...terms });
    return site.converse([process.execPath, program(name), libraryFolder(), PROMPT, options], script);
  };
}

function flagsOf({ tools = "coding", resume }: Terms) {
  return ["--tools", tools, "--max-iterations", `${MAX_STEPS}`, ...(resume ? ["--resume", resume] : [])];
}

function promptOverAcp({ stdin, stdout }, cwd, resumed) {
  const prompt = [{ type: "text", text: PROMPT }];
  const requests = [
    () => ({ method: "initialize", params: { protocolVersion: 1, clientCapabilities: {} } }),
    () => ({ method: resumed ? "session/load" : "session/new", params: { sessionId: resumed, cwd, mcpServers: [] } }),
    ({ sessionId = resumed }) => ({ method: "session/prompt", params: { sessionId, prompt } }),
  ];
  const send = (id, previous) => stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...requests[id](previous) })}\n`);
  createInterface(stdout).on("line", (line) => {
    const { id, method, result } = JSON.parse(line);
    if (method) return;
    if (result && requests[id + 1]) send(id + 1, result);
    else stdin.end();
  });
  send(0, undefined);
}
