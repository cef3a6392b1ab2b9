import { createRequire } from "node:module";
import type { SchemaConverter } from "../../domain/standard-schema.js";
import { type defineTool as defineInDomain, type ToolDefinition, toolOf } from "../../domain/tools/define-tool.js";

/** Valibot and zod's small edition keep their converters apart. One is loaded only when such a schema is met. */
export const convertSchema: SchemaConverter = (schema) => {
  const load = createRequire(import.meta.url);
  if ("_zod" in schema) return load("zod/v4/core").toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  if (schema["~standard"].vendor !== "valibot") return undefined;
  // A check that JSON Schema can't express is left out here, and still applies to the input.
  const options = { target: "draft-2020-12", typeMode: "input", errorMode: "ignore" };
  return load("@valibot/to-json-schema").toJsonSchema(schema, options);
};

/** Makes a tool whose input is typed from its schema: a JSON Schema, or one of zod, Valibot or ArkType. */
export const defineTool: typeof defineInDomain = (definition) => toolOf(definition as ToolDefinition, convertSchema);
