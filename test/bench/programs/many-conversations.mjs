// Holds many conversations at once, fails on any cross-talk, and prints its figures as JSON. Needs --expose-gc.
import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";

const [library, count, sharing] = process.argv.slice(2);
const { createAgent, createEmbeddedContainer } = await import(`${library}/index.js`);
const { scriptedModel } = await import(`${library}/testing.js`);

const STEPS = 10;
const SCHEMA = { type: "object", properties: { step: { type: "integer" } } };
const container = sharing === "shared" ? createEmbeddedContainer() : undefined;
let steps = 0;

/** One model for all, which yields so that the conversations interleave, and ends by repeating what its tool said. */
const model = scriptedModel(async ({ messages }) => {
  await nextTurn();
  steps++;
  const step = (messages.length - 1) / 2;
  return step < STEPS - 1
    ? { calls: [{ name: "whose", input: { step } }] }
    : { text: messages.at(-1).blocks[0].output };
});

function open(name) {
  const whose = {
    name: "whose",
    description: "Says whose conversation this is.",
    inputSchema: SCHEMA,
    effect: "read",
    access: () => ({ kind: "none" }),
    run: () => ({ output: name }),
  };
  return { name, agent: createAgent({ container, model, tools: [whose] }), heard: "" };
}

async function converse(one) {
  const onEvent = (event) => {
    if (event.kind === "text_delta") one.heard += event.delta;
  };
  one.answer = (await one.agent.submit(`I am ${one.name}`, { onEvent })).answer;
}

function checkApart({ name, agent, answer, heard }) {
  const named = JSON.stringify(agent.snapshot().messages).match(/user-\d+/g);
  assert.deepEqual({ answer, heard, named }, { answer: name, heard: name, named: Array(STEPS + 1).fill(name) });
}

async function heldMb() {
  await nextTurn();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

async function hold(size) {
  steps = 0;
  const openedAt = performance.now();
  const all = Array.from({ length: size }, (_, index) => open(`user-${index}`));
  const startedAt = performance.now();
  await Promise.all(all.map(converse));
  const stepMs = (performance.now() - startedAt) / steps;
  assert.equal(steps, size * STEPS);
  all.forEach(checkApart);
  const idleMb = await heldMb();
  await Promise.all(all.splice(0).map(({ agent }) => agent.close()));
  return { openMs: (startedAt - openedAt) / size, stepMs, idleMb };
}

// One conversation loads the code, which is no cost of the others.
await hold(1);
const baseMb = await heldMb();
const { openMs, stepMs, idleMb } = await hold(Number(count));
const figures = {
  "ms to create one": openMs,
  "ms a step": stepMs,
  "idle MB each": (idleMb - baseMb) / Number(count),
  "MB left after closing": (await heldMb()) - baseMb,
};
console.log(JSON.stringify(figures));
