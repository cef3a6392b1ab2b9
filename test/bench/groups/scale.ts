import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeFiles } from "../../support/scratch.js";
import { HUGE_WINDOW, longConversation, said, storedConversation } from "../conversations.js";
import { check, checkHolds, grouped, type Job, median, times } from "../harness/job.js";
import { answer, call } from "../harness/model.js";
import { timeProcess } from "../harness/process.js";
import { inTerminal } from "../harness/pty.js";
import { indusagi, PROMPT, sourceMark, sourcePath, sourceText } from "../harness/site.js";

const PAGE_UP = "\x1b[5~";

/** Each variant runs at the usual size and at ten times that. */
const ROWS = [
  {
    name: "resume",
    work: "Resume a conversation, send all of it with one more prompt, and save the answer.",
    goal: "under 300 ms at 10 MB",
    usual: [1, "MB"],
    variants: { Journal: resuming("journal"), Document: resuming("document") },
  },
  {
    name: "sessions",
    work: "Stored conversations, where the oldest is this folder's only one.",
    usual: [500, "conversations"],
    variants: { "`sessions list --all`": listing, "`--continue`": continuing },
  },
  {
    name: "snapshots",
    work: "A turn that reads a file and then changes it, which takes snapshots for undo, against one that only reads.",
    usual: [2000, "files"],
    variants: {
      "Read tools only": readingOnly,
      "Later turn, `edit_file`": changing(editCall),
      "Later turn, `run_command`": changing(commandCall),
      "First turn, `run_command`": changing(commandCall, (site) => site.forget("projects")),
    },
  },
  {
    name: "undo",
    work: "`indusagi undo --yes`, after a command changed one file.",
    usual: [2000, "files"],
    variants: { Undo: undoing },
  },
  {
    name: "long",
    work: "One turn of many reads on a 16,000-token window, which must end with the prompt still there word for word.",
    goal: "flat memory",
    usual: [200, "steps"],
    variants: { Compacting: compacting },
  },
  {
    name: "frame",
    work: "The terminal UI on a resumed transcript. A frame is from a key to its drawing, both ways through the pty.",
    goal: "under 5 ms a frame at 20,000 lines",
    usual: [2000, "lines"],
    variants: { Transcript: drawing },
  },
];

export const scale: Job[] = ROWS.map(({ usual: [usual, unit], variants, ...job }) => ({
  ...job,
  cases: Object.entries(variants).flatMap(([variant, prepare]) =>
    [usual, usual * 10].map((size) => ({
      label: `${variant}, ${grouped(size)} ${unit}`,
      prepare: (site) => prepare(site, size),
    })),
  ),
}));

/** Times a turn of these calls, and checks that the model heard `wanted`. */
async function turn(site, flags, calls, wanted) {
  const { figures, heard } = await site.converse(indusagi(...flags, "-p", PROMPT), [...calls, answer]);
  checkHolds(heard.last, wanted, "the last request");
  return figures;
}

function resuming(format) {
  return async (site, megabytes) => {
    const { path, text, lastMark } = await longConversation(site, format, megabytes);
    return () => {
      writeFileSync(path, text);
      return turn(site, ["--session", path], [], lastMark);
    };
  };
}

/** Gives the function that makes this folder's conversation the oldest again. */
async function storeMany(site, count) {
  const { text } = await storedConversation(site, "journal", [
    said("user", sourceText(0)),
    said("assistant", "Noted."),
  ]);
  const folder = join(site.home, ".indusagi/sessions");
  const elsewhere = text.replaceAll(site.project, "/elsewhere");
  writeFiles(folder, Object.fromEntries(times(count, (index) => [`stored-${index}.jsonl`, elsewhere])));
  const own = join(folder, "stored-0.jsonl");
  return () => {
    writeFileSync(own, text);
    utimesSync(own, 1e9, 1e9);
  };
}

async function listing(site, count) {
  (await storeMany(site, count))();
  return async () => {
    const { figures, stdout } = await timeProcess(indusagi("sessions", "list", "--all"), site);
    check(stdout.match(/^stored-/gm)?.length === count, `the list doesn't have ${count} rows`);
    return figures;
  };
}

async function continuing(site, count) {
  const reset = await storeMany(site, count);
  return () => {
    reset();
    return turn(site, ["--continue"], [], sourceMark(0));
  };
}

function readCall(index) {
  return call("read_file", { path: sourcePath(index) });
}

function editCall(index) {
  return call("edit_file", { path: sourcePath(index), old_text: sourceMark(index), new_text: "changed" });
}

function commandCall(index) {
  return call("run_command", { command: `echo changed >> ${sourcePath(index)}` });
}

function isChanged({ project }, index) {
  return readFileSync(join(project, sourcePath(index)), "utf8").includes("changed");
}

function readingOnly(site, files) {
  site.fill(files);
  return () => turn(site, ["--tools", "read-only"], [readCall(0), readCall(1)], sourceMark(1));
}

function changing(changeCall, before?) {
  return (site, files) => {
    site.fill(files);
    let index = 0;
    return async () => {
      index++;
      before?.(site);
      const figures = await turn(site, [], [readCall(index), changeCall(index)], sourceMark(index));
      check(isChanged(site, index), "the file was not changed");
      const { stdout } = await timeProcess(indusagi("undo"), site, { exitCode: 1 });
      checkHolds(stdout, sourcePath(index), "undo's preview");
      return figures;
    };
  };
}

function undoing(site, files) {
  site.fill(files);
  return async () => {
    await turn(site, [], [commandCall(0)], PROMPT);
    check(isChanged(site, 0), "the file was not changed");
    const { figures } = await timeProcess(indusagi("undo", "--yes"), site);
    check(!isChanged(site, 0), "the change was not undone");
    return figures;
  };
}

function compacting(site, steps) {
  site.useWindow(16_000);
  site.fill(steps);
  return async () => {
    let taken = 0;
    const script = (body) => {
      if (!body.includes('"tools":[')) return { pieces: ["Many files were read."] };
      return { ...(taken < steps ? readCall(taken++) : answer), inputTokens: Math.ceil(body.length / 4) };
    };
    const { figures, heard } = await site.converse(indusagi("--max-iterations", `${steps + 1}`, "-p", PROMPT), script);
    for (const wanted of [PROMPT, sourceMark(steps - 1)]) checkHolds(heard.last, wanted, "the last request");
    return { ...figures, summaries: heard.count - steps - 1, "last request bytes": heard.last.length };
  };
}

async function drawing(site, lines) {
  site.useWindow(HUGE_WINDOW);
  const item = (index) => `- Item **${index}** has some \`code\`, and ${sourceMark(index)}`;
  const reply = (round) => times(50, (row) => item(round * 50 + row)).join("\n");
  const messages = times(lines / 50, (round) => [said("user", "Go on."), said("assistant", reply(round))]).flat();
  const { path, text } = await storedConversation(site, "journal", messages);
  writeFileSync(path, text);
  return () =>
    inTerminal(indusagi("--session", path), site, async ({ startedAt, type, sees, screen, usage }) => {
      const shownAt = await sees(sourceMark(lines - 1));
      const frames = async (keysAt) => {
        const took = [];
        for (let index = 0; index < 30; index++) {
          await sleep(30);
          const [keys, wanted] = keysAt(index);
          const typedAt = performance.now();
          type(keys);
          took.push((await sees(wanted)) - typedAt);
        }
        return median(took);
      };
      return {
        "ms to show it": shownAt - startedAt,
        "ms a frame, typing": await frames((index) => ["ж", "ж".repeat(index + 1)]),
        "ms a frame, paging": await frames(() => [PAGE_UP, sourceMark(Number(/Item (\d+)/.exec(screen())[1]) - 5)]),
        MB: usage().mb,
      };
    });
}
