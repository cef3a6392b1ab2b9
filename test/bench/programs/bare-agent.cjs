// The least that an agent on Node can cost: no SDK, no checks and no saving.
const { request } = require("node:http");

const TOOLS = {
  run_command: ({ command }) => require("node:child_process").execFileSync("bash", ["-c", command]),
  read_file: ({ path }) => require("node:fs").readFileSync(path),
};
const messages = [{ role: "user", content: process.argv[2] }];

function step() {
  request(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST" }, hear).end(JSON.stringify({ messages }));
}

async function hear(response) {
  let call;
  let json = "";
  let rest = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    let text = "";
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const { content_block: block, delta } = JSON.parse(line.slice("data: ".length));
      if (block?.type === "tool_use") call = block;
      json += delta?.partial_json ?? "";
      text += delta?.text ?? "";
    }
    if (text) process.stdout.write(text);
  }
  if (!call) return;
  call.input = JSON.parse(json);
  const result = { type: "tool_result", tool_use_id: call.id, content: String(TOOLS[call.name](call.input)) };
  messages.push({ role: "assistant", content: [call] }, { role: "user", content: [result] });
  step();
}

step();
