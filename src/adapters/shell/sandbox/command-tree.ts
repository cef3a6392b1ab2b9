import { type ProcessEntry, readProcess, readProcessesSince } from "../../base/process/process-table.js";

/** A sandbox's processes, by the ids that they have inside it. */
export interface ProcessView {
  /** The folder that lists them. */
  readonly proc: string;
  /** The process that becomes the parent of orphans, if the sandbox has one. */
  readonly reaper?: number;
  /** True if the group is known to have a process. */
  signal(group: number, signal: NodeJS.Signals | 0): boolean;
}

/** One sandboxed command's processes: its group, their descendants, and the daemons that detached while it ran. */
export class CommandTree {
  #members: readonly ProcessEntry[] = [];

  /** `others` are the sandbox's commands, whose processes this one never claims. */
  constructor(
    private readonly leader: number,
    private readonly startedAt: number,
    private readonly view: ProcessView,
    private readonly others: ReadonlySet<CommandTree>,
  ) {}

  isAlive(): boolean {
    const isStillThere = ({ pid, startTicks }: ProcessEntry) => {
      const now = readProcess(pid, this.view.proc);
      return now?.startTicks === startTicks && !now.zombie;
    };
    return this.#members.some(isStillThere) || this.#liveGroups().length > 0;
  }

  signal(signal: NodeJS.Signals): void {
    for (const group of new Set([this.leader, ...this.#liveGroups()])) this.view.signal(group, signal);
  }

  #hasGroup(group: number): boolean {
    return group === this.leader || this.#members.some((member) => member.group === group);
  }

  #liveGroups(): number[] {
    const table = readProcessesSince(this.leader, this.startedAt, this.view.proc);
    const members = withDescendants(
      table,
      table.filter((entry) => this.#hasGroup(entry.group) || this.#wasMember(entry) || this.#isOwnOrphan(entry)),
    );
    this.#members = members.filter(({ zombie }) => !zombie);
    if (members.length === 0) return this.view.signal(this.leader, 0) ? [this.leader] : [];
    return [...new Set(this.#members.map(({ group }) => group))];
  }

  #wasMember({ pid, startTicks }: ProcessEntry): boolean {
    return this.#members.some((member) => member.pid === pid && member.startTicks === startTicks);
  }

  /** An orphan in a group of its own is taken to come from the last command that started before it. */
  #isOwnOrphan(orphan: ProcessEntry): boolean {
    const { pid, parent, group } = orphan;
    if (parent !== this.view.reaper || pid < this.leader) return false;
    const hasBetterClaim = (other: CommandTree) =>
      other.#hasGroup(group) || other.#wasMember(orphan) || (other.leader > this.leader && other.leader < pid);
    return ![...this.others].some(hasBetterClaim);
  }
}

function withDescendants(table: readonly ProcessEntry[], members: readonly ProcessEntry[]): readonly ProcessEntry[] {
  const pids = new Set(members.map(({ pid }) => pid));
  const children = table.filter(({ pid, parent }) => pids.has(parent) && !pids.has(pid));
  return children.length === 0 ? members : withDescendants(table, [...members, ...children]);
}
