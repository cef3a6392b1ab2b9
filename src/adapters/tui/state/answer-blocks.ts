import { head } from "../../../domain/text/clip.js";

export interface AnswerBlock {
  readonly text: string;
  readonly continued: boolean;
}

const MOST_LINES = 120;
const MOST_LINE_LENGTH = 8000;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;

/**
 * Divides Markdown where more text can't change what came before, so that only the last block is laid out again as
 * an answer streams. A block that never ends is divided anyway, and its code fence opened again.
 */
export function splitAnswer({ text, continued }: AnswerBlock): AnswerBlock[] {
  const blocks: AnswerBlock[] = [];
  let open = { lines: [] as string[], continued };
  let fence: { line: string; marks: string } | undefined;
  const divide = (midBlock: boolean) => {
    blocks.push({ text: open.lines.join("\n"), continued: open.continued });
    open = { lines: fence ? [fence.line] : [], continued: midBlock };
  };
  for (const line of text.split("\n")) {
    const starts = !fence && open.lines.at(-1) === "" && /^\S/.test(line);
    if (starts || (open.lines.length >= MOST_LINES && line.trim().length > 3)) divide(!starts);
    let rest = line;
    while (rest.length > MOST_LINE_LENGTH) {
      const piece = head(rest, rest.lastIndexOf(" ", MOST_LINE_LENGTH) + 1 || MOST_LINE_LENGTH);
      open.lines.push(piece);
      divide(true);
      rest = rest.slice(piece.length);
    }
    open.lines.push(rest);
    const marks = FENCE.exec(line)?.[1];
    if (marks && !fence) fence = { line: head(line, 80), marks };
    else if (fence && marks?.startsWith(fence.marks) && line.trim() === marks) fence = undefined;
  }
  divide(false);
  return blocks;
}
