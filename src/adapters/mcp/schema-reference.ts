import type { JsonObject } from "../../ports/message.js";

/** Follows a pointer within the schema. Nobody can follow any other reference. */
export function referredTo(reference: unknown, root: JsonObject): unknown {
  const [start, ...path] = String(reference).split("/");
  const step = (node: unknown, key: string) => (node as JsonObject | null | undefined)?.[key];
  return start === "#" ? path.reduce<unknown>(step, root) : undefined;
}
