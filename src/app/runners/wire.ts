import { serveWire } from "../../adapters/stdio/wire.js";
import { openAgent } from "./open-agent.js";
import type { Drive } from "./runner.js";

export const drive: Drive = async (context) => {
  const { io, invocation, signal } = context;
  const opened = await openAgent(context);
  if (!opened.ok) return opened.error;
  await serveWire(opened.value.agent, { input: io.input, output: io.output, firstPrompt: invocation.prompt, signal });
  return 0;
};
