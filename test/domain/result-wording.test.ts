import { expect, it } from "vitest";
import * as wording from "../../src/domain/text/result-wording.js";

it.each([true, false])("a job's start is recognised (sent by the user: %s)", (wasSentByUser) => {
  expect(wording.opensWithJobStart(`${wording.jobStarted("12", wasSentByUser)}\nup`)).toBe(true);
});

it("a team that goes on is recognised", () => {
  expect(wording.isInterim(`${wording.teamStillRunning("team-1")}\n\nTask 0 failed.`)).toBe(true);
});

it.each(["This edit", "Your edits"])("the errors after %s are found to the end of the result", (cause) => {
  const errors = `${wording.newErrorsHeading(cause, 2)}\na.ts:1:1: No b.\na.ts:2:1: No c.`;
  expect(wording.newErrorsIn(`Edited a.ts.\n${errors}`)).toBe(errors);
});

it.each([
  ["blue", "blue"],
  [" ", "no answer"],
])("the answer %j is shown as %j", (answer, shown) => {
  expect(wording.bareAnswer(wording.userAnswered(answer))).toBe(shown);
});
