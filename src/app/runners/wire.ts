import { serveWire } from "../../adapters/wire/wire.js";
import { openAgent } from "./open-agent.js";
import type { CommandHandler } from "./runner.js";

export const handle: CommandHandler = async (context) => {
  const { io, invocation, signal } = context;
  const opened = await openAgent(context);
  if (!opened.ok) return opened.error;
  await serveWire(opened.value.agent, { input: io.input, output: io.output, firstPrompt: invocation.prompt, signal });
  return 0;
};
