import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { highlight, splitLines } from "./highlight.js";
import { hang, indent, type Row, rule } from "./row.js";
import { muted, type Span, type Style, span } from "./span.js";
import { tableRows } from "./table.js";
import { linesOf } from "./untrusted-text.js";
import { wrap, wrapText } from "./wrap.js";

export function markdownRows(text: string, width: number): Row[] {
  try {
    return blocks(Lexer.lex(linesOf(text).join("\n")), width, true);
  } catch {
    // Quotes or lists nested thousands deep overflow the parser's stack.
    return wrapText(text, width);
  }
}

function blocks(tokens: readonly Token[], width: number, spaced: boolean): Row[] {
  return tokens
    .map((token) => block(token as MarkedToken, width))
    .filter((rows) => rows.length > 0)
    .flatMap((rows, index) => (spaced && index > 0 ? [[], ...rows] : rows));
}

function block(token: MarkedToken, width: number): Row[] {
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "hr":
      return [rule(width)];
    case "heading":
      return flow(inline(token.tokens, { bold: true, tone: token.depth <= 2 ? "accent" : undefined }), width);
    case "paragraph":
      return flow(inline(token.tokens), width);
    case "text":
      return flow(inline([token]), width);
    case "code": {
      const language = token.lang?.toLowerCase().split(/\s/)[0] ?? "";
      return indent(highlight(token.text, language).flatMap((row) => wrap(row, width - 2, "cells")));
    }
    case "blockquote": {
      const bar = [span("│ ", "line")];
      return hang(blocks(token.tokens, width - 2, true), bar, bar);
    }
    case "list":
      return list(token, width);
    case "table": {
      const header = token.header.map((cell) => inline(cell.tokens, { bold: true }));
      const body = token.rows.map((cells) => cells.map((cell) => inline(cell.tokens)));
      return tableRows({ header, body, align: token.align }, width);
    }
    default:
      return flow([span(token.raw.trimEnd())], width);
  }
}

function list({ items, ordered, start }: Tokens.List, width: number): Row[] {
  return items.flatMap((item, index) => {
    const bullet = ordered ? `${Number(start) + index}. ` : "• ";
    const marker = item.task ? `${item.checked ? "✓" : "○"} ` : bullet;
    const rows = blocks(item.tokens, width - marker.length, false);
    return hang(rows.length > 0 ? rows : [[]], [muted(marker)]);
  });
}

function flow(spans: readonly Span[], width: number): Row[] {
  return splitLines(spans).flatMap((row) => wrap(row, width));
}

function inline(tokens: readonly Token[], style: Style = {}): Span[] {
  return (tokens as readonly MarkedToken[]).flatMap((token): Span[] => {
    switch (token.type) {
      case "strong":
        return inline(token.tokens, { ...style, bold: true });
      case "em":
        return inline(token.tokens, { ...style, underline: true });
      case "codespan":
        return [{ ...style, tone: "accent", text: token.text }];
      case "link": {
        const words = inline(token.tokens, { ...style, tone: "accent", underline: true });
        return token.href.endsWith(token.text) ? words : [...words, muted(` (${token.href})`)];
      }
      case "br":
        return [span("\n")];
      case "checkbox":
        return [];
      case "text":
        return token.tokens ? inline(token.tokens, style) : [{ ...style, text: token.text }];
      case "escape":
        return [{ ...style, text: token.text }];
      default:
        return [{ ...style, text: token.raw }];
    }
  });
}
