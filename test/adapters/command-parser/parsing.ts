import { ProcessSupervisor } from "../../../src/adapters/base/process/supervisor.js";
import { createCommandParser } from "../../../src/adapters/command-parser/command-parser.js";

const env = { PATH: process.env.PATH, HOME: "/nonexistent", GIT_CONFIG_NOSYSTEM: "1" };

export async function parse(command, folder = "/nonexistent") {
  const supervisor = new ProcessSupervisor();
  const parsed = await createCommandParser({ supervisor, env, project: folder }).parse(command, folder);
  await supervisor.stopAll();
  return parsed;
}

/** Each part as one line, with `?` for an unknown word. */
export async function linesOf(command, folder) {
  const { parts } = await parse(command, folder);
  return parts.map(({ words }) => words.map((word) => word ?? "?").join(" "));
}
