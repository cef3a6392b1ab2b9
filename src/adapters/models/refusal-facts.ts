// Reads the numbers that providers put in the text of a refusal.

export interface NamedLimits {
  readonly contextWindow?: number;
  /** The server's own count of the prompt. */
  readonly inputTokens?: number;
}

/** In each list, the first pattern that matches gives the number. */
const PATTERNS: Readonly<Record<keyof NamedLimits, readonly RegExp[]>> = {
  contextWindow: [
    /\b(?:n_ctx|max_model_len|max_total_tokens|max_seq_len)\W{1,4}(\d+)/i,
    /(?:context|prompt|model|input) (?:length|size|window|limit)(?: is| of)?(?: only)?[ :(]+(\d+)(?! \+)/i,
    /(\d+) maximum context length/i,
    /tokens > (\d+) maximum/i,
    /context limit: \d+ \+ \d+ > (\d+)/i,
    /number of tokens allowed \((\d+)/i,
    /range of input length should be \[\d+, ?(\d+)/i,
    /`inputs` tokens \+ `max_new_tokens` must be <= (\d+)/i,
    /(?:token limit:|exceeds the limit of|while limit is|request too large.*?limit) (\d+)/i,
  ],
  inputTokens: [
    /n_prompt_tokens\W{1,4}(\d+)/i,
    // A number after "at least" is derived from the output limit, and is not the prompt's token count.
    /(?<!at least |\d)(\d+) (?:input tokens|in the messages|tokens from the input|`inputs` tokens)/i,
    /context limit: (\d+) \+/i,
    /(?:too long:|request contains|prompt contains|resulted in|the input \(|request \() ?(\d+) tokens/i,
  ],
};

/** A smaller number is a status code or some other count, and not a model's limit. */
const MIN_LIMIT = 256;
/** Every model can write this much. */
const LEAST_OUTPUT_LIMIT = 2048;

export const NAMES_OUTPUT_LIMIT = /max_?\w*tokens|(output|completion|maximum) tokens|can only afford/i;

export function limitsIn(refusal: string): NamedLimits {
  const text = withoutSeparators(refusal);
  const read = (patterns: readonly RegExp[], least: number) =>
    patterns.map((pattern) => Number(pattern.exec(text)?.[1])).find((amount) => amount >= least);
  return { contextWindow: read(PATTERNS.contextWindow, MIN_LIMIT), inputTokens: read(PATTERNS.inputTokens, 1) };
}

/** The output limit to retry with after `sent` was refused: the largest lower number in the error, or else half. */
export function outputLimitIn(refusal: string, sent: number): number | undefined {
  if (!NAMES_OUTPUT_LIMIT.test(refusal)) return undefined;
  const numbers = withoutSeparators(refusal).match(/(?<![\w.-])\d{4,}(?![\w-])/g) ?? [];
  const named = Math.max(0, ...numbers.map(Number).filter((amount) => amount < sent));
  const mayHalve = /too (large|high|big)|exceed/i.test(refusal) && sent >= 2 * LEAST_OUTPUT_LIMIT;
  return named || (mayHalve ? sent >> 1 : undefined);
}

function withoutSeparators(text: string): string {
  return text.replace(/(?<=\d),(?=\d{3}\b)/g, "");
}

const WAIT =
  /(?:(?:try again|retry(?:ing)?|resets?|available again) (?:in|after)|wait(?: for)?|"retryDelay":)[ "~:]*(?:about |at least )?((?:[\d.]+ ?(?:ms|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|[smh])(?![a-z])(?:,? (?:and )?)?)+)/i;
const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, milli: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** The wait that the text asks for, as in "try again in 1m30s", in milliseconds. */
export function waitIn(refusal: string): number | undefined {
  const parts = WAIT.exec(refusal)?.[1]
    ?.toLowerCase()
    .matchAll(/([\d.]+) ?(ms|milli|[smh])/g);
  return parts && [...parts].reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}
