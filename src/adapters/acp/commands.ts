import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { CommandHelp } from "../../ports/view.js";
import { findCommand } from "../repl/commands/table.js";

/**
 * Commands that don't fit an editor, each with what to do in its place. The editor knows a thread by its conversation's
 * id, so whatever was said after a switch would be missing when it loads that thread again.
 */
const UNAVAILABLE = new Map([
  ["clear", "Start a new thread in the editor."],
  ["resume", "Open the thread from the editor's history."],
  ["rewind", "/undo reverts the last turn's changes to files."],
  ["quit", "Close the thread in the editor."],
  ["login", "Run this in a terminal: indusagi auth login <provider>"],
]);

function alternativeTo(name: string): string | undefined {
  return UNAVAILABLE.get(findCommand(name)?.name ?? "");
}

export function commandList(commands: readonly CommandHelp[]): SessionUpdate {
  const availableCommands = commands
    .filter(({ name }) => !alternativeTo(name))
    .map(({ name, args, summary }) => ({ name, description: summary, input: args ? { hint: args } : undefined }));
  return { sessionUpdate: "available_commands_update", availableCommands };
}

/** The reply to a command that is unavailable in an editor, or undefined for any other line. */
export function refusalOf(line: string): string | undefined {
  const [, name = ""] = /^\s*\/(\S+)/.exec(line) ?? /^\s*(exit|quit)\s*$/.exec(line) ?? [];
  const alternative = alternativeTo(name);
  return alternative && `/${name} isn't available in an editor. ${alternative}`;
}
