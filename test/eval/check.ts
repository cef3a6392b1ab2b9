import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LANGUAGES } from "./languages.js";
import { ANSWER_FILE, type Task, wholeWord } from "./tasks/task.js";
import type { Workspace } from "./workspace.js";

const PATIENCE_MS = 180_000;

interface CheckOptions {
  confined: boolean;
  /** A folder for Go's build cache, which checks share and agents don't. */
  cache: string;
}

/** Says why the task isn't solved, or gives nothing if it is. The project's own tests play no part. */
export async function findProblem(task: Task, workspace: Workspace, options: CheckOptions) {
  const files = new Map(textFiles(workspace.project));
  return (
    forbiddenChange(task, files) ??
    wrongAnswer(task, files) ??
    unfinishedRename(task, files) ??
    (await failedProgram(task, workspace, options))
  );
}

function forbiddenChange({ check, files: before }: Task, files) {
  const editable = check.answer ? [] : check.editable;
  const changed = Object.keys(before).find((path) => files.get(path) !== before[path] && !editable?.includes(path));
  return editable && changed ? `${changed} was changed` : undefined;
}

function wrongAnswer({ check }: Task, files) {
  const given = files.get(ANSWER_FILE)?.trim().replace(/^\.\//, "");
  if (!check.answer || given === check.answer) return undefined;
  return given === undefined ? `${ANSWER_FILE} is missing` : `the answer is wrong: ${given.slice(0, 200)}`;
}

function unfinishedRename({ check, files: before }: Task, files) {
  if (!check.renamed) return undefined;
  const [from, to] = check.renamed;
  const holds = (text, name) => wholeWord(name).test(text ?? "");
  const stale = [...files.keys()].find((path) => holds(files.get(path), from));
  if (stale) return `${stale} still has ${from}`;
  const lacking = Object.keys(before).find((path) => holds(before[path], from) && !holds(files.get(path), to));
  return lacking && `${lacking} lacks ${to}`;
}

async function failedProgram({ check, language }: Task, workspace: Workspace, { confined, cache }: CheckOptions) {
  if (!check.program) return undefined;
  mkdirSync(cache, { recursive: true });
  // Code that exits with 0 as it loads must not pass.
  const proof = randomUUID();
  const command = LANGUAGES[language].checkCommand(check, proof, workspace.project);
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const env = { GOCACHE: cache, GOENV: "off" };
  const { code, stdout, stderr } = await workspace.run(command, { signal, confined, writable: [cache], env });
  if (code === 0 && stdout.includes(proof)) return undefined;
  return `the check failed: ${stderr.trim().slice(0, 1500) || "it did not reach its end"}`;
}

/** Leaves out git's folder, links and binary files. */
function textFiles(project, folder = ""): [string, string][] {
  return readdirSync(join(project, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === ".git" ? [] : textFiles(project, path);
    const bytes = entry.isFile() && readFileSync(join(project, path));
    return bytes && !bytes.includes(0) ? [[path, bytes.toString()]] : [];
  });
}
