import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { systemClock } from "../../src/adapters/base/clock.js";
import { scriptedModel } from "../../src/adapters/models/scripted/scripted-model.js";
import { commandLineRemedy } from "../../src/adapters/repl/remedies.js";
import { createAgent } from "../../src/app/library/create-agent.js";
import { scratchFolder } from "./scratch.js";

export const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** Skips the waits between retries, and keeps every longer timer. */
export const impatientClock = { ...systemClock, after: (ms, act) => systemClock.after(ms <= 30_000 ? 0 : ms, act) };

/** An agent with the real tools and the reach of the commands, in a scratch folder, on a script, a gateway or a model id. */
export function testAgent({ script, files = {}, folder = scratchFolder(files), env = {}, card, ...options } = {}) {
  const home = env.HOME ?? scratchFolder();
  const requests = [];
  const scripted = script && scriptedModel(script, card);
  const model = scripted && {
    ...scripted,
    invoke: (request, ...rest) => scripted.invoke(requests[requests.push(request) - 1], ...rest),
  };
  const agent = createAgent({
    model,
    folder,
    collection: "coding",
    mode: "full",
    isolated: false,
    wordRemedy: commandLineRemedy,
    env: { PATH: process.env.PATH, HOME: home, ...env },
    ...options,
  });
  onTestFinished(() => agent.close());
  const events = [];
  agent.subscribe((event) => void events.push(event));
  return {
    agent,
    folder,
    home,
    events,
    requests,
    eventsOf: (kind) => events.filter((event) => event.kind === kind),
    results: () => agent.snapshot().messages.flatMap(({ role, blocks }) => (role === "tool" ? blocks : [])),
    read: (path, encoding = "utf8") => readFileSync(join(folder, path), encoding),
    exists: (path) => existsSync(join(folder, path)),
  };
}

/** Has the model make these calls, one a reply, and gives their results. */
export async function runCalls(calls, options = {}) {
  const bench = testAgent({
    script: [...calls.map(([name, input]) => call(name, input)), { text: "done" }],
    ...options,
  });
  await bench.agent.submit("go");
  return { ...bench, results: bench.results() };
}

/** An approver that gives these decisions in order, and then refuses. `asked` collects the requests. */
export function answering(...decisions) {
  const asked = [];
  return { asked, ask: async (request) => decisions[asked.push(request) - 1] ?? { allow: false } };
}

/** Settles at the agent's first event that matches. */
export function nextEvent(agent, matches) {
  return new Promise((resolve) => {
    const stop = agent.subscribe((event) => {
      if (!(typeof matches === "string" ? event.kind === matches : matches(event))) return;
      stop();
      resolve(event);
    });
  });
}

/** A PNG's header, padded to a size. */
export function png(width, height, bytes = 64) {
  const image = Buffer.alloc(bytes);
  image.write("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1");
  image.writeUInt32BE(width, 16);
  image.writeUInt32BE(height, 20);
  return image;
}
