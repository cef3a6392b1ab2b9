import { expect, it } from "vitest";
import { ToolCalls } from "../../../src/adapters/acp/updates.js";

const started = (id) => ({ kind: "tool_started", id, name: "read_file", input: { path: id } });
const request = (subject) => ({ asker: "lead", action: "run", subject, folder: "/p", reason: "the mode is ask" });

it("never pins a question on the wrong one of two calls", () => {
  const calls = new ToolCalls("/p");
  calls.updatesFor(started("a"));
  calls.updatesFor(started("a"), "ana", "team/0/");
  expect(calls.question(request("x")).toolCallId).toBe("a");
  calls.updatesFor(started("b"));
  expect(calls.question(request("x")).toolCallId).toBeUndefined();
});

it("shows all of a command to approve, with no way to hide a part or leave its block", () => {
  const { content } = new ToolCalls("/p").question(request(`rm x\rls ${"y".repeat(500)}\n\`\`\`\n![](z)`));
  const { text } = content[0].content;
  expect(text).toContain(`rm x\\u000dls ${"y".repeat(500)}`);
  expect(text.split("\n").filter((line) => !line.startsWith("    "))).toEqual([]);
});

it("keeps each update small however much a command prints", () => {
  const calls = new ToolCalls("/p");
  calls.updatesFor(started("a"));
  const [update] = calls.updatesFor({ kind: "tool_output", id: "a", delta: `${"x".repeat(1e6)}end` });
  expect(update.content[0].content.text).toMatch(/^ {4}x{1,4000}end$/);
});
