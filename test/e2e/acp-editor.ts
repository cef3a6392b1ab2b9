import { readFileSync } from "node:fs";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished } from "vitest";
import { modelServer, startCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

export const choose = (optionId) => ({ outcome: { outcome: "selected", optionId } });
const text = (words) => ({ type: "text", text: words });

const SCHEMA = new URL("../../node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", import.meta.url);
const definitions = JSON.parse(readFileSync(SCHEMA, "utf8")).$defs;
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $defs: definitions }, "acp");

/** The SDK's client skips fields that it can't read, so what the agent wrote is checked against the schema too. */
function expectValid(output, methodsById) {
  for (const line of output.split("\n").slice(0, -1)) {
    const { id, method = methodsById.get(id), params, result, error } = JSON.parse(line);
    if (error) continue;
    const isResponse = result !== undefined;
    const name = Object.keys(definitions).find(
      (key) => definitions[key]["x-method"] === method && key.endsWith("Response") === isResponse,
    );
    ajv.validate(`acp#/$defs/${name}`, result ?? params);
    expect(ajv.errors, line).toBeNull();
  }
}

/** The SDK's own client on the built command. `answer` plays the user at each permission request. */
export async function startEditor(script, settings = {}) {
  const { args = [], answer = () => choose("once"), env = (model) => model.env, capabilities, ...options } = settings;
  const model = await modelServer(script);
  const cli = startCli("indusagi", ["--acp", ...args], { ...options, env: env(model) });
  const methodsById = new Map();
  onTestFinished(() => expectValid(cli.seen.stdout, methodsById));
  const output = new WritableStream({
    write(bytes) {
      const { id, method } = JSON.parse(Buffer.from(bytes).toString());
      if (method) methodsById.set(id, method);
      cli.child.stdin.write(bytes);
    },
  });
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
    .connect(ndJsonStream(output, input));
  const { authMethods } = await agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: capabilities,
  });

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
      setOption: (configId, value) => agent.request("session/set_config_option", { sessionId, configId, value }),
      /** A config option as the editor would show it now. */
      option: (id) => (updates("config_option_update").at(-1) ?? opened).configOptions.find((one) => one.id === id),
      close: () => agent.request("session/close", { sessionId }),
    };
  }

  function quit() {
    cli.child.stdin.end();
    return cli.ended;
  }
  return { agent, authMethods, model, cli, questions, open, quit };
}
