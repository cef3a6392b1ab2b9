import { tail } from "../../../domain/text/clip.js";
import { CHIP } from "../input/pastes.js";
import type { AgentLog } from "../state/agent-log.js";
import type { Entry } from "../state/entry.js";
import { clip, fill, hang, indent, type Row, rowWidth, rule } from "../text/row.js";
import { muted, type Span, spaces, span, strong } from "../text/span.js";
import { label, linesOf } from "../text/untrusted-text.js";
import { wrap, wrapColumns, wrapText } from "../text/wrap.js";
import { callRows, moreRow } from "./call-rows.js";
import type { Look } from "./look.js";
import { keyHints, MARKS } from "./marks.js";
import { patchRows } from "./patch-rows.js";
import { summaryRows } from "./summaries.js";

const MOST_PROMPT_ROWS = 10;
/** Enough for several screens. When it is full, it starts again. */
const MOST_CACHED = 600;

/** Lays out transcripts, and remembers each entry's rows until the entry or the look changes. */
export class TranscriptLayout {
  #cache = new WeakMap<Entry, { look: Look; rows: readonly Row[] }>();
  #cached = 0;

  /** Exactly `height` rows, with a margin on both sides. */
  rows({ transcript, viewport }: AgentLog, outer: Look, height: number, now: number): Row[] {
    const look = { ...outer, width: Math.max(4, outer.width - 2) };
    const own = (number: number) => this.#entryRows(transcript.at(number), look, now);
    const rowsAt = (number: number): readonly Row[] => {
      const rows = own(number);
      if (rows.length === 0) return rows;
      if (number === transcript.first)
        return number === 0 ? rows : [[muted("  Older entries were dropped.")], [], ...rows];
      let above = number - 1;
      while (above > transcript.first && own(above).length === 0) above--;
      const [before, entry] = [transcript.at(above), transcript.at(number)];
      const listed = entry?.kind === "call" && before?.kind === "call" && own(above).length === 1;
      return listed || (entry?.kind === "answer" && entry.continued) ? rows : [[], ...rows];
    };
    if (height < 2) return fill([], height);
    const rows = fill(viewport.look({ first: transcript.first, end: transcript.end, rowsAt }, height - 1), height - 1);
    const below = viewport.following
      ? []
      : rule(outer.width, [span("↓ more below", "accent")], keyHints(["ctrl+end", "latest"]));
    return [...rows, below];
  }

  #entryRows(entry: Entry | undefined, look: Look, now: number): readonly Row[] {
    if (!entry) return [];
    if (entry.kind === "call" && entry.state === "running") return entryRows(entry, look, now);
    const known = this.#cache.get(entry);
    if (known && sameLook(known.look, look)) return known.rows;
    if (++this.#cached > MOST_CACHED) [this.#cache, this.#cached] = [new WeakMap(), 0];
    const rows = entryRows(entry, look, now);
    this.#cache.set(entry, { look, rows });
    return rows;
  }
}

function sameLook(a: Look, b: Look): boolean {
  return a.width === b.width && a.expanded === b.expanded && a.markdown === b.markdown;
}

function entryRows(entry: Entry, look: Look, now: number): readonly Row[] {
  const width = look.width - 1;
  const marked = (mark: Span, rows: readonly Row[]) => hang(rows, [mark, spaces(1)]);
  switch (entry.kind) {
    case "user":
      return promptRows(entry.text, look);
    case "answer":
      return indent(entry.text.trim() ? look.markdown(entry.text, width) : []);
    case "thinking":
      return indent(thinkingRows(entry.text.trim(), width, look.expanded));
    case "call":
      return indent(callRows(entry, { ...look, width }, now));
    case "diff":
      return indent(patchRows(entry.text, width));
    case "info":
      return indent(wrapColumns(entry.text.trimEnd(), width));
    case "warning":
      return indent(marked(MARKS.attention, wrapText(entry.text.trimEnd(), width - 2, "warning")));
    case "error":
      return indent(marked(MARKS.failed, wrapText(entry.text.trimEnd(), width - 2, "bad")));
    default:
      return indent(summaryRows(entry).flatMap((row) => hangingWrap(row, width)));
  }
}

function hangingWrap(row: Row, width: number): Row[] {
  return rowWidth(row) <= width ? [row] : hang(wrap(row, width - 4), [], [spaces(4)]);
}

/** A band across the screen, so that the eye can find each turn. */
function promptRows(text: string, { width, expanded }: Look): Row[] {
  const all = linesOf(text.trim()).flatMap((line) => {
    const parts = line.split(CHIP).map((part, index) => ({ ...span(part, "prompt"), bold: index % 2 === 0 }));
    return wrap(parts, width - 1);
  });
  const folded = !expanded && all.length > MOST_PROMPT_ROWS;
  const kept = folded ? all.slice(0, MOST_PROMPT_ROWS / 2) : all;
  const band = hang(kept, [strong("› ", "prompt")], [spaces(2, "prompt")]).map((row) => [
    ...row,
    spaces(width + 2 - rowWidth(row), "prompt"),
  ]);
  return folded ? [...band, ...indent([moreRow(all.length - kept.length)])] : band;
}

/** Folded, it shows its latest line, which moves while the model thinks. */
function thinkingRows(text: string, width: number, expanded: boolean): Row[] {
  if (!text) return [];
  if (expanded) return hang(wrapText(text, width - 2, "muted"), [muted("∴ ")]);
  const latest = label(
    tail(text, 2000)
      .split(/\n|(?<=[.?!]) /)
      .at(-1) ?? "",
  );
  return [clip([muted(`∴ ${latest.replaceAll("**", "")}`)], width)];
}
