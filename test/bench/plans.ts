import { readFileSync } from "node:fs";
import { join } from "node:path";
import { check, times } from "./harness/job.js";
import { call } from "./harness/model.js";
import { sourceMark } from "./harness/site.js";

const target = (index) => `out/piece${index}.txt`;

/** A plan in which each task writes a file of its own under `out` with one call, and ends with the next. */
export function piecework({ tasks, teammates }) {
  return {
    plan: {
      teammates: times(teammates, (index) => ({ name: `mate${index}`, role: "Generalist" })),
      tasks: times(tasks, (index) => ({
        title: `Piece ${index}`,
        description: "Write it.",
        target_file: target(index),
      })),
    },
    teammateReply(body) {
      if (body.includes('"tool_result"')) return { pieces: ["Written."] };
      const index = /Your task: Piece (\d+)/.exec(body)?.[1];
      return call("write_file", { path: target(index), content: sourceMark(index) });
    },
    checkLanded(project) {
      for (let index = 0; index < tasks; index++) {
        check(readFileSync(join(project, target(index)), "utf8") === sourceMark(index), `${target(index)} is wrong`);
      }
    },
  };
}
