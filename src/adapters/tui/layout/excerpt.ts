/** How test runners, compilers and runtimes say what went wrong. */
const FAILURE =
  /^\s*(not ok\b|FAIL|--- FAIL|✖|✗|×|●|E {2,}|Traceback|(expected|actual|received|left|right)\s*:|location:)|\b\w*(Error|Exception)\b.*:|\berror(\[\w+\]| \w+)?:|\bpanic(ked at|:)|\bfatal:| [!=]==? .*\d$/i;
const NOT_A_FAILURE = /^\s*(ok\b|✓|✔|at |error: \|-|name:|code:|failureType:|✖ failing tests)/;
/** All but the last two parts of a long absolute path. */
const PATH_START = /(?<![\w:/.~-])(?:\/[\w.@-]+){3,}(?=(?:\/[\w.@-]+){2})/g;
const PASSES = /\b\d+ (tests? )?pass(ed|ing)\b|\bpass \d+/i;

/** The lines that say why a command failed, or its last lines where none stands out. */
export function failingLines(lines: readonly string[], most: number): string[] {
  const whole = lines.filter((line) => line.trim());
  if (whole.length <= most) return whole;
  const filled = whole.map((line) => line.trimEnd().replace(PATH_START, "…"));
  const telling = filled.filter((line) => FAILURE.test(line.slice(0, 300)) && !NOT_A_FAILURE.test(line));
  const unique = [...new Set(telling)];
  if (unique.length >= 3) return unique.slice(0, most);
  return [...new Set([...unique, ...filled.slice(unique.length - most)])];
}

/** A test runner's count of passes, or the last lines. */
export function closingLines(lines: readonly string[], most: number): string[] {
  const filled = lines.filter((line) => line.trim());
  const verdict = filled.slice(-12).findLast((line) => PASSES.test(line));
  return verdict && filled.length > most ? [verdict] : filled.slice(-most);
}
