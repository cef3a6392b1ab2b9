import type { Tool, ToolContext, ToolResult } from "../../ports/tool.js";
import {
  isStandardSchema,
  jsonSchemaOf,
  parseWith,
  type Schema,
  type SchemaConverter,
  type ValueOf,
} from "../standard-schema.js";

/** A tool as its author writes it. */
export interface ToolDefinition<S extends Schema = Schema>
  extends Omit<Tool<ValueOf<S>>, "inputSchema" | "parse" | "run"> {
  /** It must describe an object. */
  readonly inputSchema: S;
  /** A string goes to the model as it is, and any other value but a `ToolResult` as JSON. */
  run(input: ValueOf<S>, context: ToolContext): ToolResult | unknown;
}

/** Makes a tool whose input is typed from its schema. */
export function defineTool<const S extends Schema>(definition: ToolDefinition<S>): Tool {
  return toolOf(definition as ToolDefinition);
}

export function toolOf(definition: ToolDefinition | Tool, convert?: SchemaConverter): Tool {
  const schema = definition.inputSchema;
  if (!isStandardSchema(schema)) return definition as Tool;
  // An instance of a class has its members by inheritance, and a spread alone would lose them.
  const tool = definition as Tool;
  const { name, description, effect, destructive, resumable, effectOf, access, run } = tool;
  return {
    ...tool,
    name,
    description,
    effect,
    destructive,
    resumable,
    inputSchema: jsonSchemaOf(schema, convert),
    parse: (input) => parseWith(schema, input),
    effectOf: effectOf?.bind(tool),
    access: access?.bind(tool),
    run: run.bind(tool),
  };
}
