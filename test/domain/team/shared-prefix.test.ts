import { describe, expect, it } from "vitest";
import { textOf } from "../../../src/domain/conversation/history.js";
import { scratchRepository } from "../../support/scratch.js";
import { mates, research, task, testTeam, withoutNamespaces, writeByCommand } from "../../support/team.js";

const prefixOf = ({ system, tools }) => JSON.stringify({ system, tools });

describe.each([
  ["the best workspaces here", () => process.env.PATH],
  ["plain copies", () => `${withoutNamespaces()}:${process.env.PATH}`],
])("in %s", (_kind, PATH) => {
  it("all teammates' requests share their tools, their system prompt and the team's part of the brief", async () => {
    const approved = { text: "APPROVED" };
    const replies = {
      one: [writeByCommand("one", "1")],
      two: [writeByCommand("two", "2")],
      planned: [{ text: "My plan." }, writeByCommand("three", "3")],
      review: [approved, approved, approved],
    };
    const folder = scratchRepository({ "AGENTS.md": "Use tabs.\n" });
    const team = testTeam(replies, { folder, env: { PATH: PATH() } });
    const report = await team.run({
      teammates: [...mates("ada", "bob"), { name: "cyd", role: "planned", require_plan_approval: true }],
      tasks: [
        task("one", { review: true }),
        task("two", { review: true, verify: "test -f two" }),
        research("study"),
        task("planned", { depends_on: [0, 1] }),
      ],
    });
    expect(report.status, report.reason).toBe("completed");

    const { review: reviews, ...tasks } = team.requestsOf;
    const requests = Object.values(tasks).flat();
    expect(new Set(requests.map(prefixOf)).size).toBe(1);
    expect(requests[0].system).toContain("Use tabs.");
    const shared = requests.map(({ messages }) => textOf(messages[0]).split(/You are (ada|bob|cyd)/)[0]);
    expect([...new Set(shared)]).toEqual([expect.stringMatching(/the user's goal.*- one\n- two\n- study\n- planned/s)]);

    const ofWork = reviews.filter(({ system }) => system.includes("teammate's work"));
    expect([ofWork.length, new Set(ofWork.map(prefixOf)).size]).toEqual([2, 1]);
    for (const { messages } of reviews) expect(textOf(messages[0])).toMatch(/^The user's request:\nthe user's goal/);

    const told = tasks.planned
      .at(-1)
      .messages.flatMap((message) => textOf(message).match(/Working folder: \/.*\n.+/) ?? []);
    expect(new Set(told).size, "its rights while it drafts, and then while it works").toBe(2);
  });
});
