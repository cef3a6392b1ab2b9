import { FAILSAFE_SCHEMA, load, type YAMLException } from "js-yaml";
import { fail, ok } from "../../../domain/result.js";
import { oneLine } from "../../../domain/text/clip.js";
import { printable } from "../../../domain/text/printable.js";
import type { Result } from "../../../ports/result.js";
import type { Skill } from "../../../ports/skills.js";

const FRONT_MATTER = /^(\s*---[ \t]*\n(?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/;
const UNQUOTED_FIELD = /^([\w-]+):[ \t]+(?![\s|>"'])/gm;
/** A name has to work as `/name`. */
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:-]{0,63}$/u;
const MAX_DESCRIPTION_LENGTH = 1024;

/** Reads the text of a `SKILL.md`. A skill without a name takes its folder's. */
export function parseSkill(source: string, folderName: string): Result<Omit<Skill, "path">> {
  const text = source.replace(/\r\n?/g, "\n");
  const [head, yaml] = FRONT_MATTER.exec(text) ?? [];
  if (!head || !yaml) return fail("it must start with front matter between two lines of ---");
  const fields = readFields(yaml.replace("---", "").replaceAll("\u00a0", " "));
  if (!fields.ok) return fields;

  const { description } = fields.value;
  const written = fields.value.name || folderName;
  const name = typeof written === "string" ? written.trim().replace(/\s+/g, "-").normalize() : "";
  if (!NAME.test(name)) return fail("its name must be at most 64 letters, digits and hyphens");
  if (typeof description !== "string" || !description.trim()) return fail("its front matter needs a description");
  return ok({
    name,
    description: oneLine(printable(description), MAX_DESCRIPTION_LENGTH),
    instructions: text.slice(head.length).trim(),
  });
}

/** People write `description: Use when: ...`, which isn't YAML. Such values are read as the text that they are. */
function readFields(yaml: string): Result<Record<string, unknown>> {
  const strict = parseYaml(yaml);
  if (strict.ok) return strict;
  const lenient = parseYaml(yaml.replace(UNQUOTED_FIELD, "$1: >-\n "));
  return lenient.ok ? lenient : strict;
}

function parseYaml(yaml: string): Result<Record<string, unknown>> {
  try {
    return ok(Object(load(yaml, { schema: FAILSAFE_SCHEMA })));
  } catch (thrown) {
    const { reason, mark } = thrown as YAMLException;
    return fail(`its front matter is not valid YAML (${mark ? `line ${mark.line + 1}: ` : ""}${reason})`);
  }
}
