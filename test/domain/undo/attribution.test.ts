import { describe, expect, it } from "vitest";
import { Attribution } from "../../../src/domain/undo/attribution.js";

const file = (blob, changedAt) => ({ mode: 0o100644, blob, changedAt, bornAt: 0, inode: changedAt });

/** What comes of a file that goes from "old" to `now` in a turn with this one window. */
function resultOf(window, now) {
  const snapshot = (takenAt, entry) => ({ takenAt, entries: new Map(entry ? [["a", entry]] : []), covers: () => true });
  const attribution = new Attribution();
  attribution.snapshot(snapshot(10_100, file("old", 1)));
  attribution.window({ from: 10_200, to: 10_300, ...window });
  attribution.snapshot(snapshot(20_000, now));
  const { changes, skipped } = attribution.result();
  return { ours: changes.length, theirs: skipped.length };
}

describe("a change is ours", () => {
  it.each([
    ["in the tick that closed the window", {}, file("new", 10_300)],
    ["when a coarse file system rounds its time down to before the window", {}, file("new", 10_000)],
    ["when it is a deletion that nobody had time to look for", {}, null],
    ["when it is a deletion seen as the window closed", { missing: ["a"] }, null],
    ["when a file tool was killed while writing it", { paths: ["a"] }, file("new", 10_250)],
  ])("%s", (_, window, now) => {
    expect(resultOf(window, now)).toEqual({ ours: 1, theirs: 0 });
  });
});

describe("a change is the user's", () => {
  it.each([
    ["just before the window", {}, file("new", 10_199)],
    ["just after it", {}, file("new", 10_301)],
    ["when the file was still there as the window closed", { missing: [] }, null],
    ["when our tool was writing another file", { paths: ["b"] }, file("new", 10_250)],
  ])("%s", (_, window, now) => {
    expect(resultOf(window, now)).toEqual({ ours: 0, theirs: 1 });
  });
});
