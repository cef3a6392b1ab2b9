import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { fail, ok } from "../../domain/result.js";
import type { TeamLog, TeamRecord, TeamStore } from "../../ports/team-store.js";
import { causeOf } from "../filesystem/file-failures.js";
import { createJournal, type Journal, openJournal, readJournal } from "../filesystem/journal.js";
import { writePrivateFile } from "../filesystem/private-files.js";
import { firstRecord, laterRecord } from "./record-shapes.js";

/** Keeps each team in `<folder>/<name>/`: its journal, and the patches of work that could not land. */
export function journalTeamStore(folder: string): TeamStore {
  const journalPath = (name: string) => join(folder, name, "team.jsonl");

  function logOf(name: string, journal: Journal): TeamLog {
    return {
      append: async (record) => journal.append(record),
      async keepPatch(task, patch) {
        const path = join(folder, name, `task-${task}.patch`);
        return writePrivateFile(path, patch).then(
          () => ok(path),
          (thrown) => fail(`can't write ${path}: ${causeOf(thrown)}`),
        );
      },
      close: async () => journal.close(),
    };
  }

  return {
    create: async (name) => ok(logOf(name, createJournal(journalPath(name)))),
    async open(name) {
      const records: TeamRecord[] = [];
      const opened = openJournal(journalPath(name), collectInto(records));
      return opened.ok ? ok({ log: logOf(name, opened.value), records }) : fail(opened.error.message);
    },
    async list() {
      const names = await readdir(folder).catch(() => []);
      return names
        .sort()
        .reverse()
        .flatMap((name) => {
          const records: TeamRecord[] = [];
          return readJournal(journalPath(name), collectInto(records)).ok ? [records] : [];
        });
    },
  };
}

function collectInto(records: TeamRecord[]): (record: unknown) => void {
  return (value) => void records.push(records.length === 0 ? firstRecord(value) : laterRecord(value));
}
