import type { Compat } from "../../ports/settings.js";

/** The fields that carry the user's reasoning effort. */
const EFFORT_FIELDS = ["reasoning_effort", "reasoning", "output_config", "thinking", "thinkingLevel", "thinkingConfig"];

/** Every field, of any protocol, that a request can do without. */
const OPTIONAL_FIELDS = [
  ...EFFORT_FIELDS,
  ...["stream_options", "prompt_cache_key", "session_id", "cache_control", "eager_input_streaming", "store"],
  ...["include", "summary", "display", "reasoning_content", "reasoning_text", "reasoning_details", "extra_content"],
];

/** Error wording that means that a request field is unsupported. */
const UNSUPPORTED =
  /unknown|unrecogni[sz]ed|unsupported|unexpected|extra[_ ]|additional propert|invalid (param|field|argument|value)|not (\w+ )?(support|permit|allow|recogni|accept|implement|expect|known|valid)|n't (support|accept)|must be verified|only (allowed|supported)/i;

const COMPOUND_NAME = /\b[a-z]+(_[a-z]+|[A-Z][a-z]+)+\b/g;
/** Field names in an error. A plain word, such as "store", counts only in quotes, after a colon or ending a path. */
const FIELD_NAME = new RegExp(`${COMPOUND_NAME.source}|(?<=['"\`.]|: )[a-z]+(?=\\\\?['"\`:]|\\.type|$)`, "g");

/** Errors that one compat setting fixes. With `sent`, an entry applies only if the request body contains that text. */
const CORRECTIONS: readonly { readonly says: RegExp; readonly sent?: string; readonly change: Compat }[] = [
  {
    says: /reasoning_content\W[^.]*(passed back|is missing|is required)|missing\W+reasoning_content/i,
    change: { requiresReasoning: true },
  },
  {
    says: /roles? (must|should) alternate|role \W*user\W* after role|expected last role|successive user/i,
    change: { alternateRoles: true },
  },
  { says: /system (role|messages?) (is |are )?not supported/i, change: { systemRole: false } },
  {
    says: /tool[_ ]?(call|use)s?(\[\d+\])?[_ .]ids?\b.{0,120}(length|pattern|too long)/i,
    change: { shortCallIds: true },
  },
  { says: /additional_tools/, sent: '"additional_tools"', change: { additionalTools: false } },
  { says: /\bcustom\b(?!\.)|\blark\b/i, sent: '"type":"custom"', change: { freeformTools: false } },
  { says: /\bstrict\b|grammar|invalid schema|too complex/i, sent: '"strict":true', change: { strictTools: false } },
  { says: /validated|tool_?config|function_?calling|schema/i, sent: '"VALIDATED"', change: { strictTools: false } },
];

/** The same fields, less those that the endpoint doesn't take. */
export function accepted<Fields extends object>({ omit }: Compat, fields: Fields): Partial<Fields> {
  if (!omit) return fields;
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !omit.includes(name))) as Partial<Fields>;
}

export function mergeCompat(base: Compat, change: Compat): Compat {
  const omit = [...new Set([...(base.omit ?? []), ...(change.omit ?? [])])];
  return { ...base, ...change, ...(omit.length > 0 && { omit }) };
}

/**
 * The compat change that would fix a refused request, if the error shows one. A change is never proposed twice. A retry
 * of a transient failure may succeed whatever changed, so such a failure counts only if its wording is unambiguous.
 */
export function compatAfter(
  refusal: string,
  request: Buffer,
  compat: Compat,
  isTransient: boolean,
): Compat | undefined {
  const isNew = (change: Compat) =>
    Object.entries(change).some(([key, value]) => compat[key as keyof Compat] !== value);
  const correction = CORRECTIONS.find(
    ({ says, sent, change }) =>
      isNew(change) && says.test(refusal) && (!sent || (!isTransient && request.includes(sent))),
  );
  if (correction) return correction.change;
  if (!UNSUPPORTED.test(refusal)) return undefined;

  const limitField = compat.maxTokensField ?? "max_tokens";
  const sent = [...OPTIONAL_FIELDS, limitField].filter((field) => request.includes(`"${field}":`));
  const plain = (name: string) => name.replaceAll("_", "").toLowerCase();
  // An error may go on to quote the whole request, so only the first field that it names is blamed.
  const names = [
    ...(refusal.match(isTransient ? COMPOUND_NAME : FIELD_NAME) ?? []),
    ...(isTransient ? [] : implied(refusal)),
  ];
  const field = names.map((name) => sent.find((one) => plain(one) === plain(name))).find(Boolean);
  if (field === limitField) return { maxTokensField: field === "max_tokens" ? "max_completion_tokens" : "max_tokens" };
  return field && !compat.omit?.includes(field) ? { omit: [field] } : undefined;
}

/** The fields to blame for an error that names a feature and no field. */
function implied(refusal: string): readonly string[] {
  if (/reasoning summaries/.test(refusal)) return ["summary"];
  return /support (thinking|reasoning)|(thinking|reasoning) is not supported/i.test(refusal) ? EFFORT_FIELDS : [];
}

export function isEffortField(field: string): boolean {
  return EFFORT_FIELDS.includes(field);
}
