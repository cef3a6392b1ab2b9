import { Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { modelServer, startCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

export const choose = (optionId) => ({ outcome: { outcome: "selected", optionId } });
const text = (words) => ({ type: "text", text: words });

/** The SDK's own client on the built command. `answer` plays the user at each permission request. */
export async function startEditor(script, { args = [], answer = () => choose("once"), env, ...options } = {}) {
  const model = await modelServer(script);
  const cli = startCli("indusagi", ["--acp", ...args], { ...options, env: env ?? model.env });
  const input = new ReadableStream({
    start(bytes) {
      cli.child.stdout.on("data", (chunk) => bytes.enqueue(Buffer.from(chunk))).on("end", () => bytes.close());
    },
  });
  const notifications = [];
  const questions = [];
  const { agent } = client()
    .onNotification("session/update", ({ params }) => void notifications.push(params))
    .onRequest("session/request_permission", (request) => {
      questions.push(request.params);
      return answer(request);
    })
    .connect(ndJsonStream(Writable.toWeb(cli.child.stdin), input));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });

  async function open(cwd = scratchFolder(), { mcpServers = [], load = undefined } = {}) {
    const opened = await agent.request(load ? "session/load" : "session/new", { cwd, mcpServers, sessionId: load });
    const sessionId = load ?? opened.sessionId;
    const all = () => notifications.filter((one) => one.sessionId === sessionId).map(({ update }) => update);
    const updates = (kind) => all().filter(({ sessionUpdate }) => sessionUpdate === kind);
    return {
      ...opened,
      sessionId,
      cwd,
      updates,
      said: (kind = "agent_message_chunk") => updates(kind).reduce((words, { content }) => words + content.text, ""),
      /** Each call as the editor would show it now. */
      calls: () =>
        updates("tool_call").map((call) =>
          Object.assign({}, ...all().filter(({ toolCallId }) => toolCallId === call.toolCallId)),
        ),
      async prompt(...blocks) {
        const prompt = blocks.map((block) => (typeof block === "string" ? text(block) : block));
        return (await agent.request("session/prompt", { sessionId, prompt })).stopReason;
      },
      cancel: () => agent.notify("session/cancel", { sessionId }),
      setMode: (modeId) => agent.request("session/set_mode", { sessionId, modeId }),
      close: () => agent.request("session/close", { sessionId }),
    };
  }

  function quit() {
    cli.child.stdin.end();
    return cli.ended;
  }
  return { agent, model, cli, questions, open, quit };
}
