import { expect, it } from "vitest";
import { Activity } from "../../../src/adapters/repl/activity.js";
import { runCalls } from "../../support/agent.js";

it("prints a refusal once for each call, though the first also comes as a notice", async () => {
  const write = ["write_file", { path: "a", content: "" }];
  const { events } = await runCalls([write, write], { mode: "ask" });
  const activity = new Activity();
  expect(events.flatMap((event) => activity.linesFor(event)).slice(0, -1)).toEqual([
    "> write_file a",
    expect.stringMatching(/^Refused: .*nobody to ask/),
    "  denied",
    "> write_file a",
    expect.stringMatching(/^ {2}denied: Refused/),
  ]);
});
