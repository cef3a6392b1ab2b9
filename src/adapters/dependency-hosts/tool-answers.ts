import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { isObject, parseObject } from "../../domain/json.js";
import { tryOr } from "../base/files/file-failures.js";
import { writePrivateFile } from "../base/files/private-files.js";
import { findProgram } from "../base/process/find-program.js";
import type { Question } from "./ecosystem.js";
import { textOf } from "./project-files.js";
import { ask, type ToolHost } from "./tool-runner.js";

const VERSION = 1;
const LIFETIME_MS = 24 * 60 * 60 * 1000;

interface Answer {
  readonly at: number;
  readonly urls: readonly string[];
}

/** Asks each tool once, and keeps its answer for a day in a file that commands can't write. */
export class ToolAnswers {
  readonly #path: string;
  readonly #stored: Map<string, Answer>;
  readonly #asked = new Map<string, Promise<readonly string[]>>();
  #saved: Promise<void> = Promise.resolve();

  constructor(private readonly host: ToolHost) {
    this.#path = join(host.cacheDir, "registries.json");
    this.#stored = freshAnswers(textOf(this.#path));
  }

  /** Empty if the tool isn't installed. It is asked again when it changes, or when the user's `settings` do. */
  async to(question: Question, settings: readonly string[]): Promise<readonly string[]> {
    const program = findProgram(question.program, this.host.env, this.host.project);
    if (!program) return [];
    const changedAt = tryOr(0, () => statSync(program).ctimeMs);
    const key = createHash("sha256")
      .update(JSON.stringify([program, changedAt, question.args, settings]))
      .digest("hex");
    const answer = this.#stored.get(key)?.urls ?? this.#asked.get(key);
    if (answer) return answer;
    const asked = this.#ask(key, program, question);
    this.#asked.set(key, asked);
    return asked;
  }

  async #ask(key: string, program: string, question: Question): Promise<readonly string[]> {
    const urls = await ask(program, question, this.host).catch(() => []);
    // No answer may be a passing failure, so the next run asks again.
    if (urls.length === 0) return urls;
    this.#stored.set(key, { at: Date.now(), urls });
    const content = () => JSON.stringify({ version: VERSION, answers: Object.fromEntries(this.#stored) });
    this.#saved = this.#saved.then(() => writePrivateFile(this.#path, content())).catch(() => {});
    await this.#saved;
    return urls;
  }
}

function freshAnswers(text: string): Map<string, Answer> {
  const { version, answers } = parseObject(text) ?? {};
  const entries: [string, unknown][] = version === VERSION && isObject(answers) ? Object.entries(answers) : [];
  return new Map(entries.flatMap(([key, answer]) => (isFresh(answer) ? [[key, answer]] : [])));
}

function isFresh(answer: unknown): answer is Answer {
  if (!isObject(answer) || !Array.isArray(answer.urls)) return false;
  return Math.abs(Date.now() - Number(answer.at)) < LIFETIME_MS && answer.urls.every((url) => typeof url === "string");
}
