import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";

const MAX_PLACEHOLDER_CHARS = 160;
const MIN_LOST_LINES = 3;

/** A comment, alone or after closing brackets; a remark in brackets; or a line that begins with an ellipsis and a space. */
const REMARK =
  /^(?:[\s})\];,]*(?:\{?\/[/*]+|#+)|<!--|--|;+|%+|\*|\(\*?|[[<]|'{3}|"{3}|(?=(?:\.{3}|…)(?:\s|$|\w+ \w+ )))[\s(]*(.*?)[\s*/>})\]'"-]*$/;
/** A placeholder has few words besides these. */
const STOCK_WORD =
  /^(the|of|your|all|keep|rest|remain\w*|stays?|existing|previous|original|other|everything|else|code|file|contents?|unchanged|untouched|unmodified|omitted|same|as|is|are|before|above|below|here|go(es)?|for|brevity|no|changes?)$/i;
const MAX_OWN_WORDS = 2;
const ELLIPSIS = /^(\.{3}|…)|(\.{3}|…)$/;
const THE_REST =
  /\b(rest|remainder) of\b|\bthe rest\b|everything else|其余|其他代码|\b(remaining|existing|previous|original|other) (\w+ )?(code|file|content|function|method|class|import|test|line|implementation|logic|section|definition|handler|route|config|style|text)/i;
const STAYS =
  /不变|省略|\b(unchanged|untouched|unmodified|omitted|(the )?same|as (before|above|is)|for brevity|no changes?)( (below|above|here))?[\s.…]*$/i;
/** Fails if new text drops lines of the old, and has a remark such as `// ... rest unchanged` in their place. */
export function checkNoElision(before: string, after: string): Result<void> {
  const remarks = linesOf(after).flatMap((line) => {
    const text = line.length <= MAX_PLACEHOLDER_CHARS ? REMARK.exec(line)?.[1] : undefined;
    const strength = text === undefined ? 0 : strengthOf(text);
    return strength > 0 ? [{ line, strength }] : [];
  });
  if (remarks.length === 0) return ok();

  const old = new Set(linesOf(before));
  const kept = new Set(linesOf(after));
  const lost = [...old].filter((line) => !kept.has(line)).length;
  // One sign alone may be code or prose, so it counts only where the text shrank to less than half.
  const isHalved = kept.size < old.size / 2;
  const placeholder = remarks.find(({ line, strength }) => !old.has(line) && (strength > 1 || isHalved));
  if (!placeholder || lost < MIN_LOST_LINES) return ok();
  return fail(
    `"${oneLine(placeholder.line, 80)}" would be written as it is, and ${lost} lines would be lost. ` +
      "Write the text out in full, or edit only the lines that change.",
  );
}

/** How many signs of a placeholder a remark shows. */
function strengthOf(remark: string): number {
  const ownWords = remark.match(/\p{L}{2,}/gu)?.filter((word) => !STOCK_WORD.test(word)) ?? [];
  if (ownWords.length > MAX_OWN_WORDS && !/^(\.{3}|…)/.test(remark)) return 0;
  const signs = [ELLIPSIS, STAYS, THE_REST].filter((sign) => sign.test(remark)).length;
  return signs > 0 && ownWords.length === 0 && /\p{L}/u.test(remark) ? signs + 1 : signs;
}

function linesOf(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trim() || []);
}
