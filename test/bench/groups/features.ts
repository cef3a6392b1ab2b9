import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/scratch.js";
import { HUGE_WINDOW, longConversation } from "../conversations.js";
import { DOORS, journalOf } from "../doors.js";
import { type Case, checkHolds, grouped, type Job, times } from "../harness/job.js";
import { ANSWER, answer, call } from "../harness/model.js";
import { PROMPT, program, sourceMark, sourcePath } from "../harness/site.js";
import { piecework } from "../plans.js";

const MB = 2 ** 20;

/** Each sets its scene for a size, and gives the function that takes one turn through a door. */
const FEATURES = [
  ["A streamed reply", 5000, "deltas", streaming],
  ["Reads", 50, "steps", reading],
  ["Resume", 1, "MB", resuming],
  ["Search", 2000, "files", searching],
  ["A command that changes a file", 2000, "files", changing],
  ["Read a file's end", 5, "MB", readingBig],
  ["Edit a file's end", 5, "MB", editingBig],
  ["Call an MCP server", 20, "tools", callingMcp],
  ["A team of 4", 20, "tasks", leading],
] as const;

export const features: Job[] = [
  {
    name: "interfaces",
    work: "One turn through each interface, in ms, at the usual size and at ten times that. MB is the least and most of them.",
    cases: [
      throughEachDoor("An answer", (site) => (door) => turn(site, door, [], PROMPT)),
      ...FEATURES.flatMap(([name, usual, unit, prepare]) =>
        [usual, usual * 10].map((size) =>
          throughEachDoor(`${name}, ${grouped(size)} ${unit}`, (site) => prepare(site, size)),
        ),
      ),
    ],
  },
];

function throughEachDoor(label, setScene): Case {
  return {
    label,
    async prepare(site) {
      const takeTurn = await setScene(site);
      return async () => {
        const took = {};
        const peaks = [];
        for (const [name, door] of Object.entries(DOORS)) {
          const { ms, MB } = await takeTurn(door).catch(({ message }) =>
            Promise.reject(new Error(`${name}: ${message}`)),
          );
          took[name] = ms;
          peaks.push(MB);
        }
        return { ...took, "least MB": Math.min(...peaks), "most MB": Math.max(...peaks) };
      };
    },
  };
}

/** Times a turn of these calls, and checks that the model heard `wanted`. */
async function turn(site, door, calls, wanted, terms = {}) {
  const { figures, heard } = await door(site, [...calls, answer], terms);
  checkHolds(heard.last, wanted, "the last request");
  return figures;
}

function streaming(site, deltas) {
  const word = (index) => `word${index}${index % 100 === 99 ? "\n\n" : " "}`;
  const script = [{ pieces: [...times(deltas, word), ANSWER] }];
  return async (door) => (await door(site, script, {})).figures;
}

function reading(site, steps) {
  site.useWindow(HUGE_WINDOW);
  site.fill(steps);
  const calls = times(steps, (index) => call("read_file", { path: sourcePath(index) }));
  return (door) => turn(site, door, calls, sourceMark(steps - 1));
}

async function resuming(site, megabytes) {
  const { text, lastMark } = await longConversation(site, "journal", megabytes);
  return (door) => {
    writeFiles("/", { [journalOf(site, "stored")]: text });
    return turn(site, door, [], lastMark, { resume: "stored" });
  };
}

function searching(site, files) {
  site.fill(files);
  const search = call("search_files", { content_pattern: sourceMark(files - 1) });
  return (door) => turn(site, door, [search], sourcePath(files - 1));
}

function changing(site, files) {
  site.fill(files);
  let changes = 0;
  return async (door) => {
    const path = sourcePath(changes++);
    const figures = await turn(site, door, [call("run_command", { command: `echo changed >> ${path}` })], PROMPT);
    checkHolds(readFileSync(join(site.project, path)), "changed", path);
    return figures;
  };
}

/** Writes a file whose last line is a mark, and gives that line's number. */
function writeBig({ project }, megabytes) {
  const lines = (megabytes * MB) / 64;
  const body = times(lines, (index) => `${`line ${index} `.padEnd(63, ".")}\n`).join("");
  writeFiles(project, { "big.txt": `${body}${sourceMark(0)}\n` });
  return lines + 1;
}

function readingBig(site, megabytes) {
  const read = call("read_file", { path: "big.txt", offset: writeBig(site, megabytes) - 100 });
  return (door) => turn(site, door, [read], sourceMark(0));
}

function editingBig(site, megabytes) {
  site.fill(1);
  writeBig(site, megabytes);
  let edits = 0;
  return async (door) => {
    const input = { path: "big.txt", old_text: sourceMark(edits), new_text: sourceMark(++edits) };
    const figures = await turn(site, door, [call("edit_file", input)], PROMPT);
    checkHolds(readFileSync(join(site.project, "big.txt")), input.new_text, "the file");
    return figures;
  };
}

function callingMcp(site, tools) {
  const server = { id: "tables", command: process.execPath, args: [program("mcp-server.cjs"), `${tools}`] };
  site.settings({ mcpServers: [server] });
  const name = "tables__lookup_7";
  const input = { key: "a" };
  const callOffered = (body) => (body.includes(name) ? call(name, input) : call("call_mcp_tool", { name, input }));
  const script = (body, index) => (index === 0 ? callOffered(body) : answer);
  return async (door) => {
    const { figures, heard } = await door(site, script, {});
    checkHolds(heard.last, "ran lookup_7", "the last request");
    return figures;
  };
}

function leading(site, tasks) {
  site.fill(200);
  const { plan, teammateReply, checkLanded } = piecework({ tasks, teammates: 4 });
  const leadReply = (index) => (index === 0 ? call("spawn_agent_team", plan) : answer);
  const script = (body, index) => (body.includes('"spawn_agent_team"') ? leadReply(index) : teammateReply(body));
  return async (door) => {
    rmSync(join(site.project, "out"), { recursive: true, force: true });
    const { figures } = await door(site, script, { tools: "all" });
    checkLanded(site.project);
    return figures;
  };
}
