import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { learnedCompatFile } from "../../../src/adapters/stores/learned-compat.js";
import { scratchFolder } from "../../support/scratch.js";

const ORIGIN = "local/x openai-chat http://localhost:8080/v1";
const fileHolding = (content) => join(scratchFolder({ "endpoints.json": content }), "endpoints.json");

test.each([
  [6, { alternateRoles: true, omit: ["stream_options"] }],
  [8, {}],
])("a file of version 1 is read, and after %i days gives %j", (days, compat) => {
  vi.setSystemTime(1_800_000_000_000 + days * 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(learnedCompatFile(join(import.meta.dirname, "samples/endpoints.json")).get(ORIGIN)).toEqual(compat);
});

test("a damaged file is replaced", async () => {
  const store = learnedCompatFile(fileHolding("{ torn"));
  await store.set(ORIGIN, { systemRole: false });
  expect(store.get(ORIGIN)).toEqual({ systemRole: false });
});

test("a later release's file is left alone", async () => {
  const path = fileHolding('{"version":2}');
  await learnedCompatFile(path).set(ORIGIN, { systemRole: false });
  expect(readFileSync(path, "utf8")).toBe('{"version":2}');
});
