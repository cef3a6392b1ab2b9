import { setImmediate as nextTick } from "node:timers/promises";
import { expect, it } from "vitest";
import { messageStream } from "../../../src/adapters/acp/serve.js";

const linesOf = (...lines) => ({ nextLine: async () => lines.shift() });

it("answers broken and oversized lines, and reads on", async () => {
  const written = [];
  const input = linesOf("{oops", "", { limitBytes: 1024 }, '{"id":1}');
  const { readable } = messageStream(input, { write: (line) => void written.push(JSON.parse(line).error.message) });
  const reader = readable.getReader();
  expect([await reader.read(), await reader.read()]).toMatchObject([{ value: { id: 1 } }, { done: true }]);
  expect(written).toEqual([expect.stringContaining("not JSON"), expect.stringContaining("is over")]);
});

it("holds a write back until the reader has kept up", async () => {
  let catchUp;
  const { writable } = messageStream(linesOf(), { write: () => new Promise((resolve) => (catchUp = resolve)) });
  const writing = writable.getWriter().write({ id: 1 });
  const state = () => Promise.race([writing.then(() => "written"), nextTick("held")]);
  expect(await state()).toBe("held");
  catchUp();
  expect(await state()).toBe("written");
});
