import { type CommandName, FLAG_TABLES, type FlagSpec } from "./flags.js";
import { SUBCOMMANDS, type SubcommandName, type SubcommandSpec } from "./subcommands.js";

const LABEL_COLUMNS = 28;

/** The help text, generated from the tables that the parser reads. */
export function renderUsage(command: CommandName = "indusagi", subcommand?: SubcommandName): string {
  const own: SubcommandSpec | undefined = subcommand && SUBCOMMANDS[subcommand];
  const commands = own ? [own] : command === "indusagi" ? Object.values<SubcommandSpec>(SUBCOMMANDS) : [];
  const forms = commands.flatMap(({ usage }) => usage.map(([form, description]) => row(form, description)));
  const sections = [
    [`${command} — a terminal-first AI coding agent.`],
    [`Usage: ${command} ${subcommand ? `${subcommand} [options]` : "[options] [prompt...]"}`],
    ["Options:", ...[...(own?.flags ?? []), ...FLAG_TABLES[command]].map(flagRow)],
    ...(forms.length > 0 ? [["Commands:", ...forms]] : []),
  ];
  return `${sections.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function flagRow({ name, aliases = [], value, mayBeBare, description }: FlagSpec): string {
  const shown = mayBeBare ? ` [${value}]` : ` <${value}>`;
  return row([`--${name}`, ...aliases].join(", ") + (value ? shown : ""), description);
}

function row(label: string, description: string): string {
  return `  ${label.padEnd(LABEL_COLUMNS - 1)} ${description}`;
}
