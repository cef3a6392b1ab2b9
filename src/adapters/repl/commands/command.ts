import type { CommandHelp } from "../../../ports/view.js";
import type { Session } from "../session.js";

export interface SlashCommand extends CommandHelp {
  readonly aliases?: readonly string[];
  run(session: Session, args: string): void | Promise<void>;
}
