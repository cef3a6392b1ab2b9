import type { LeadChannel, WorkJob } from "../../../ports/executor.js";
import type { PermissionMode } from "../../../ports/permission.js";
import { BOARD_SCHEMA } from "../../../ports/plan-schema.js";
import type { Tool } from "../../../ports/tool.js";
import { displayPath, isInside } from "../../paths.js";
import type { Gate } from "../../permissions/gate.js";
import { narrower } from "../../permissions/policy.js";
import { ok } from "../../result.js";
import type { RunHook } from "../../run/run-hook.js";
import { defineTool } from "../../tools/compose.js";

export function boardTool(link: LeadChannel): Tool {
  return defineTool({
    name: "team_board",
    description:
      "See the team's tasks and shared notes. Post a note when others need to know something, such as an interface.",
    inputSchema: BOARD_SCHEMA,
    effect: "read",
    access: () => ({ kind: "none" }),
    run: async ({ note }) => ({ output: await link.board(note) }),
  });
}

export interface Post {
  /** The root of the teammate's copy. */
  readonly root: string;
  /** The user's own tree, if it is on this machine. */
  readonly original?: string;
  /** The most that this machine allows. */
  readonly ceiling: PermissionMode;
  gate(): Gate;
}

/** Keeps a teammate in touch with its lead, within the lead's rights, and off files that aren't its own. */
export function teammateHook(order: WorkJob, link: LeadChannel, post: Post): RunHook {
  async function news(closing: boolean): Promise<string | undefined> {
    const { messages, mode } = await link.news(closing);
    post.gate().update({ mode: narrower(mode, post.ceiling) });
    return messages.join("\n\n") || undefined;
  }
  return {
    async beforeStep(run) {
      const text = await news(false);
      if (text) await run.tell(text);
    },
    beforeSettle: async () => ok(await news(true)),
    async beforeTool({ access }) {
      const path = access.kind === "write" ? await post.gate().realPathOf(access) : undefined;
      if (!path?.ok) return undefined;
      if (isInside(path.value, post.root)) {
        const file = displayPath(path.value, post.root);
        return order.offLimits.includes(file)
          ? `Refused: another task owns ${file}. Post a note on the board.`
          : undefined;
      }
      const isOriginal = post.original !== undefined && isInside(path.value, post.original);
      return isOriginal ? `Refused: that is the user's tree. Change your own copy, in ${post.root}.` : undefined;
    },
  };
}
