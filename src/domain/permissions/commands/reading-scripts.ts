import { allOptions, leadingOptions, names } from "./arguments.js";

const SED_OPTIONS = names(`-n -E -r -s -u -z -e --quiet --silent --regexp-extended --separate --null-data --posix
  --expression`);

/** Seds disagree on a delimiter inside brackets, so a pattern may have none there. */
function sedPattern(delimiter: string): string {
  const bracket = String.raw`\[\^?(?:\[:[a-z]+:\]|\\[\w.\\]|[^\][\\\n${delimiter}^])+\]`;
  return String.raw`(?:\\.|${bracket}|[^\\[\n${delimiter}])*`;
}

function sedSubstitution(delimiter: string): string {
  const replacement = String.raw`(?:\\.|[^\\\n${delimiter}])*`;
  return `s[${delimiter}]${sedPattern(delimiter)}[${delimiter}]${replacement}[${delimiter}][gpiI\\d]*`;
}

const SED_ADDRESS = String.raw`(?:\d+(?:~\d+)?|\+\d+|\$|/${sedPattern("/")}/I?)`;
const SED_RANGE = `(?:${SED_ADDRESS}(?:, *${SED_ADDRESS})? *(?:! *)?)?`;
const SED_ACTION = ["[pPdDqQnNhHgGxl=}]", ...[..."/|#,:@"].map(sedSubstitution)].join("|");
const SED_COMMAND = new RegExp(String.raw`${SED_RANGE}(?:\{|(?:${SED_ACTION})(?= *(?:[;}\n]|$)))|[;\s]+`, "gy");

/** Accepts only the commands that print, delete or substitute, so none that writes or executes. */
export function sedOnlyPrints(args: readonly string[]): boolean {
  const { options, operands } = allOptions(args, ["-e", "--expression"]);
  const expressions = options.filter(({ name }) => name === "-e" || name === "--expression");
  const scripts = expressions.length > 0 ? expressions.map(({ value }) => value) : [operands[0]];
  return (
    options.every(({ name }) => SED_OPTIONS.includes(name)) &&
    scripts.every((script) => script?.replace(SED_COMMAND, "") === "")
  );
}

/** What runs a program, opens a file by name or loads code. */
const AWK_ACTS = /system|getline|ARGV|SYMTAB|extension|@|\\\n|(?<!\|)\|(?!\|)/;

export function awkOnlyPrints(args: readonly string[]): boolean {
  const { options, operands } = leadingOptions(args, ["-F", "-v"]);
  const [program = ""] = operands;
  // A `>` before the first `print` is a comparison. Any later one may be a redirection.
  const redirects = program.includes("print") && program.includes(">", program.indexOf("print"));
  const areHarmless = options.every(({ name }) => name === "-F" || name === "-v");
  return areHarmless && !redirects && !AWK_ACTS.test(program) && !args.some((word) => word.startsWith("/inet"));
}
