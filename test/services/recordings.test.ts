// Replays streams recorded from live providers. TEST_RECORDINGS names the folder that holds them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { parseJsonLines } from "../support/json-lines.js";
import { referenceReading } from "./recordings-reference.js";
import { replay } from "./recordings-replay.js";

const folder = process.env.TEST_RECORDINGS;

/** Each line has a `name`, a `protocol` and a `body` of server-sent events. */
function recordings() {
  const lines = gunzipSync(readFileSync(join(folder, "streams.jsonl.gz"))).toString();
  return parseJsonLines(lines);
}

const joined = (pieces, kind) => pieces.flatMap((piece) => (piece.kind === kind ? piece.text : [])).join("");
const counts = (usage) => usage && { cacheReadTokens: 0, cacheWriteTokens: 0, ...usage };

/** A gateway's result, in the form of a reference reading. */
function summary({ ok, value, error }) {
  if (!ok) return { failure: { kind: error.kind, message: error.message }, usage: counts(error.usage) };
  const calls = value.blocks.filter(({ kind }) => kind === "tool_call");
  return {
    text: joined(value.blocks, "text"),
    thinking: joined(value.blocks, "thinking"),
    calls: calls.map(({ id, name, input, malformed }) => ({ id, name, input, ...(malformed && { malformed }) })),
    stop: value.stop,
    usage: counts(value.usage),
  };
}

describe.skipIf(!folder)("a recorded stream", () => {
  for (const [seed, recording] of (folder ? recordings() : []).entries()) {
    test(recording.name, async () => {
      const { lacksDeltas, ...expected } = await referenceReading(recording);
      const result = await replay(recording, seed);

      if (expected.failure) {
        const { kind = expect.any(String), says = "" } = expected.failure;
        const failure = { kind, message: expect.stringContaining(says) };
        expect(summary(result)).toEqual({ failure, usage: expected.usage });
      } else {
        expect(summary(result)).toEqual(expected);
        if (!lacksDeltas) expect(result.text, "the streamed text").toBe(expected.text);
        expect(result.thinking, "the streamed thinking").toBe(expected.thinking);
      }
    });
  }
});
