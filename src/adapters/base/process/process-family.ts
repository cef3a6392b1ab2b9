import { readdirSync, readFileSync } from "node:fs";

interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  readonly zombie: boolean;
}

/** For this long, process ids are taken not to have wrapped around, which spares reading the older ones. */
const YOUNG_MS = 1000;

/**
 * A session leader and all that it started. On Linux that includes children that moved to a group of their own, as
 * `timeout` does, or to a session of their own while their parent lives. Elsewhere it is the leader's group.
 */
export class ProcessFamily {
  readonly leader: number;
  readonly #born = Date.now();
  #members: readonly ProcessEntry[] = [];

  constructor(leader: number) {
    this.leader = leader;
  }

  isAlive(): boolean {
    const stillThere = ({ pid, session }: ProcessEntry) => {
      const now = readEntry(pid);
      return now?.session === session && !now.zombie;
    };
    return this.#members.some(stillThere) || this.#liveGroups().length > 0;
  }

  signal(signal: NodeJS.Signals): void {
    for (const group of this.#liveGroups()) signalGroup(group, signal);
  }

  #liveGroups(): number[] {
    const table = readTable(Date.now() - this.#born < YOUNG_MS ? this.leader : 0);
    const members = withDescendants(table, [this.leader, ...this.#members.map(({ session }) => session)]);
    this.#members = members.filter(({ zombie }) => !zombie);
    // The table comes first because zombies, which some containers never reap, still accept signals.
    if (members.length === 0) return signalGroup(this.leader, 0) ? [this.leader] : [];
    return [...new Set(this.#members.map(({ group }) => group))];
  }
}

function withDescendants(table: readonly ProcessEntry[], sessions: readonly number[]): ProcessEntry[] {
  const members = table.filter(({ session }) => sessions.includes(session));
  const pids = new Set(members.map(({ pid }) => pid));
  const more = table.filter(({ pid, parent }) => pids.has(parent) && !pids.has(pid)).map(({ session }) => session);
  return more.length === 0 ? members : withDescendants(table, [...sessions, ...more]);
}

/** Empty where there is no `/proc`. */
function readTable(firstPid: number): ProcessEntry[] {
  try {
    const pids = readdirSync("/proc").map(Number);
    return pids.filter((pid) => pid >= firstPid).flatMap((pid) => readEntry(pid) ?? []);
  } catch {
    return [];
  }
}

function readEntry(pid: number): ProcessEntry | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4);
    return { pid, parent: Number(parent), group: Number(group), session: Number(session), zombie: state === "Z" };
  } catch {
    return undefined;
  }
}

/** False if nothing was there to receive it. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}
