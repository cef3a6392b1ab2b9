import type { SyntaxNode, Word } from "unbash";
import { names } from "../../domain/permissions/commands/arguments.js";

const NUMERIC_TESTS = names("-eq -ne -lt -le -gt -ge");
const INERT = /^\s*"?(-?\d*|[@*]|\$[?#]|\$\{#\w+(\[[@*]\])?\})"?\s*$/;

/**
 * The texts in this node that bash evaluates as arithmetic or as a variable's name, apart from plain numbers. Such
 * evaluation can assign variables, and it runs any substitution in a subscript that a value holds.
 */
export function evaluatedTexts(node: SyntaxNode): string[] {
  return candidates(node).filter((text) => !INERT.test(text));
}

function candidates(node: SyntaxNode): string[] {
  switch (node.type) {
    case "ArithmeticWord":
      return [node.value];
    case "ArithmeticCommandExpansion":
      return [node.text];
    case "Assignment":
      return textsOf(node.index);
    case "ArrayValue":
      return textsOf(...node.elements).filter((text) => text.startsWith("["));
    case "Slice":
      return textsOf(node.offset, node.length);
    case "ParameterExpansion":
      return node.prefix === "!" || node.operation?.type === "Transform" ? [node.text] : textsOf(node.index);
    case "TestUnary":
      return node.operator === "-v" ? textsOf(node.operand) : [];
    case "TestBinary":
      return NUMERIC_TESTS.includes(node.operator) ? textsOf(node.left, node.right) : [];
    default:
      return [];
  }
}

function textsOf(...words: readonly (Word | undefined)[]): string[] {
  return words.flatMap((word) => word?.text ?? []);
}
