import { createHash } from "node:crypto";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeFiles } from "../../support/scratch.js";
import { HUGE_WINDOW, longConversation } from "../conversations.js";
import { DOORS, journalOf } from "../doors.js";
import { type Case, checkHolds, grouped, type Job, times } from "../harness/job.js";
import { ANSWER, answer, call } from "../harness/model.js";
import { PROMPT, program, sourceMark, sourcePath } from "../harness/site.js";
import { piecework } from "../plans.js";

const MASK = "[masked by indusagi]";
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
  ["Patch", 20, "files", patching],
  ["Patch a file's end", 5, "MB", patchingBig],
  ["Mask 20 commands' output", 50, "secrets", masking],
  ["Mask one command's output", 5, "MB", maskingFlood],
  ["Rules on 20 reads and commands", 100, "rules", ruling],
  ["Diagnostics after an edit", 100, "files", diagnosing],
  ["Subagents", 4, "in turn", delegating],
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

const patchOf = (...parts) => call("apply_patch", { input: `*** Begin Patch\n${parts.join("")}*** End Patch` });
const update = (path, from, to) => `*** Update File: ${path}\n@@\n-${from}\n+${to}\n`;

function patching(site, files) {
  site.useWindow(HUGE_WINDOW, { editTool: "apply_patch" });
  site.fill(files);
  let edits = 0;
  const lastLine = (index, version) => `// ${sourceMark(index)}${"!".repeat(version)}`;
  return async (door) => {
    const parts = times(files, (index) =>
      update(sourcePath(index), lastLine(index, edits), lastLine(index, edits + 1)),
    );
    const figures = await turn(site, door, [patchOf(...parts)], PROMPT);
    checkHolds(readFileSync(join(site.project, sourcePath(files - 1))), lastLine(files - 1, ++edits), "the last file");
    return figures;
  };
}

function patchingBig(site, megabytes) {
  site.useWindow(HUGE_WINDOW, { editTool: "apply_patch" });
  site.fill(1);
  writeBig(site, megabytes);
  let edits = 0;
  return async (door) => {
    const figures = await turn(
      site,
      door,
      [patchOf(update("big.txt", sourceMark(edits), sourceMark(++edits)))],
      PROMPT,
    );
    checkHolds(readFileSync(join(site.project, "big.txt")), sourceMark(edits), "the file");
    return figures;
  };
}

const secretOf = (index) => createHash("sha256").update(`${index}`).digest("base64url");

function masking(site, secrets) {
  site.useWindow(HUGE_WINDOW);
  site.fill(1);
  writeFiles(site.project, {
    ".env": times(secrets, (index) => `SERVICE_${index}_TOKEN=${secretOf(index)}\n`).join(""),
    "app.log": times(300, (index) => `request ${index} was sent with ${secretOf(index % secrets)} at once\n`).join(""),
  });
  const calls = times(20, (index) => call("run_command", { command: `tail -n ${280 + index} app.log` }));
  return (door) => turn(site, door, calls, `request 299 was sent with ${MASK}`);
}

function maskingFlood(site, megabytes) {
  site.fill(1);
  const line = (index) => `${index} GET /items?id=${secretOf(index).slice(0, 24)} status=200`.padEnd(63);
  const lines = times((megabytes * MB) / 64, line).join("\n");
  writeFiles(site.project, { ".env": `API_TOKEN=${secretOf(-1)}\n`, "app.log": `${lines}\nlast ${secretOf(-1)}\n` });
  return (door) => turn(site, door, [call("run_command", { command: "cat app.log" })], `last ${MASK}`);
}

function ruling(site, rules) {
  site.fill(2000);
  const allow = times(rules / 2, (index) => `Bash(npm run task${index}:*)`);
  const deny = times(rules / 2, (index) => (index % 2 ? `Bash(tool${index} push:*)` : `Read(./**/private${index}/**)`));
  site.settings({ permissions: { allow, deny } });
  const calls = times(20, (index) =>
    index % 2
      ? call("read_file", { path: sourcePath(index) })
      : call("run_command", { command: `tail -n 1 ${sourcePath(index)}` }),
  );
  return (door) => turn(site, door, calls, sourceMark(18));
}

function diagnosing(site, files) {
  const modules = resolve(import.meta.dirname, "../../../node_modules");
  site.settings({ diagnostics: { enabled: true }, sandbox: { read: [modules] } });
  const user = (index) => [
    sourcePath(index),
    `import { total } from "../total";\nexport const sum = total(${index});\n`,
  ];
  const total = { "src/total.ts": "export const total = (a: number) => a;\n" };
  const config = { "tsconfig.json": "{}", ".gitignore": "node_modules\n" };
  site.commit({ ...Object.fromEntries(times(files, user)), ...total, ...config });
  symlinkSync(modules, join(site.project, "node_modules"));
  const edit = call("edit_file", { path: "src/total.ts", old_text: "=> a", new_text: "=> missing" });
  return (door) => {
    writeFiles(site.project, total);
    return turn(site, door, [edit], "Cannot find name");
  };
}

function delegating(site, subagents) {
  site.fill(subagents);
  const steps = times(subagents, (index) => [
    call("delegate", { prompt: `Study part ${index}.` }),
    call("read_file", { path: sourcePath(index) }),
    { pieces: [`Found ${sourceMark(index)}.`] },
  ]);
  return (door) => turn(site, door, steps.flat(), `Found ${sourceMark(subagents - 1)}`);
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
