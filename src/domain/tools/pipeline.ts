import type { Clock } from "../../ports/clock.js";
import type { ImageBlock, JsonObject, Message, ToolCallBlock } from "../../ports/message.js";
import type { Access, Grant } from "../../ports/permission.js";
import type { SchemaValidator, Tool, ToolBox, ToolContext, ToolResult } from "../../ports/tool.js";
import type { ChangeEnded } from "../../ports/undo.js";
import { unlessAborted, withinTime } from "../abort.js";
import { wholeHistory } from "../conversation/history.js";
import { INTERRUPTED } from "../conversation/request-writer.js";
import { checkEncodedImage } from "../files/image.js";
import { MAX_JSON_DEPTH } from "../json.js";
import type { Gate } from "../permissions/gate.js";
import { carriesOwnText } from "../permissions/made-up-url.js";
import { MASK, type SecretMask } from "../permissions/secret-mask.js";
import { messageOf, ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { CheckedCall, RunHook } from "../run/run-hook.js";
import { clipMiddle } from "../text/clip.js";
import { checkInput } from "./check-input.js";
import { denied, MAX_RESULT_CHARS, NOT_RUN, resultOf, stopped, toolError } from "./results.js";
import { saveForUndo } from "./save-for-undo.js";
import { matchToolName, unknownTool } from "./tool-name.js";
import { toolSpan } from "./tool-span.js";

/** How long the run waits for a change to stop after an abort. */
const WIND_DOWN_MS = 10_000;

const MALFORMED = {
  cut_off:
    "Not run: the arguments were cut off by the output limit, or are not valid JSON. Send less at once; write a large file in parts.",
  not_an_object: "Not run: the arguments must be one valid JSON object. Check the quotes and escapes.",
  too_deep: `Not run: the arguments are nested more than ${MAX_JSON_DEPTH} levels deep.`,
};

type PermittedCall = CheckedCall & { readonly grant: Grant };

/** The one path of every call: validate, permit, run; then mask and cap what comes back. */
export class ToolPipeline {
  constructor(
    private readonly tools: ToolBox,
    private readonly validator: SchemaValidator,
    private readonly gate: Gate,
    private readonly hooks: readonly RunHook[],
    private readonly mask: SecretMask,
    private readonly clock: Clock,
    private readonly folder: string,
    /** For a subagent, the history of the agent that wrote its prompt. */
    private readonly earlier: readonly Message[] = [],
  ) {}

  toolFor(call: ToolCallBlock): Tool | undefined {
    const { name, input } = this.#target(call);
    const tool = this.tools.find(name);
    return tool?.effectOf ? { ...tool, effect: tool.effectOf(input) } : tool;
  }

  /** The name of the tool that a model meant. */
  intendedName(written: string): string {
    return this.tools.find(written) ? written : (matchToolName(written, this.#offeredNames()) ?? written);
  }

  /** Whatever goes wrong, the model gets a result that says so. It is `NOT_RUN` itself if the run stopped first. */
  execute(call: ToolCallBlock, run: Run): Promise<ToolResult> {
    const span = () => toolSpan(call, this.toolFor(call), run);
    return run.tracing.span(span, () => this.#execute(call, run));
  }

  async #execute(call: ToolCallBlock, run: Run): Promise<ToolResult> {
    const { mask, folder } = this;
    const additions: string[] = [];
    const command = commandOf(call.input);
    mask.learnNear(folder, command);
    const result = await this.#permitAndRun(call, run, additions).catch((thrown) =>
      toolError(`The tool failed: ${messageOf(thrown)}`),
    );
    if (result === NOT_RUN) return result;
    const { images, problems } = usableImages(result.images);
    // The command may have made a `.env` file, and printed from it.
    if (command !== undefined) mask.learnNear(folder, command);
    // Each part is capped alone, so that a hook's words never cut a hole in the tool's.
    const capped = (part: string) =>
      clipMiddle(mask.apply(part, command), MAX_RESULT_CHARS, "Narrow the call to see that part");
    const output = [result.output, ...additions, ...problems].map(capped).join("\n\n");
    const { detail, tasks } = mask.applyDeep({ detail: result.detail, tasks: result.tasks });
    return { output, isError: result.isError, images, detail, tasks };
  }

  #offeredNames(): string[] {
    return this.tools.descriptors().map(({ name }) => name);
  }

  #target(call: ToolCallBlock) {
    return this.tools.redirect?.(call.name, call.input) ?? call;
  }

  /** What hooks add to the result goes in `additions`. The `rewriters` made this input, so they aren't asked again. */
  async #permitAndRun(
    call: ToolCallBlock,
    run: Run,
    additions: string[],
    rewriters: readonly RunHook[] = [],
  ): Promise<ToolResult> {
    const { gate, hooks } = this;
    const { name, input: given } = this.#target(call);
    const tool = this.toolFor(call);
    if (!tool) return toolError(unknownTool(name, this.#offeredNames()));
    if (call.malformed) return toolError(MALFORMED[call.malformed]);

    const valid = await checkInput(tool, given, this.validator);
    if (!valid.ok) return toolError(`Not run: ${valid.error}`);
    const { input, parsed } = valid.value;
    if (tool.effect === "change" && !tool.restoresSecrets && JSON.stringify(input).includes(MASK)) {
      return toolError(
        `Not run: "${MASK}" stands for a secret, and writing it would destroy that. Leave that text out: append to the file, or edit it with a file tool.`,
      );
    }

    const parts =
      tool.parts?.(parsed) ?? ok([{ name, input, access: tool.access?.(parsed) ?? opaqueAccess(tool, input) }]);
    if (!parts.ok) return toolError(`Not run: ${parts.error}`);
    const checked = parts.value.map((part) => (tool.parts ? { ...part, partOf: name } : part));
    for (const part of checked) {
      const objection = await firstObjection(
        hooks.filter((hook) => !rewriters.includes(hook)),
        part,
        run,
      );
      if (!objection) continue;
      const { hook, answer } = objection;
      if (typeof answer === "string") return denied(answer);
      if (tool.parts)
        return denied(`Not run: a hook can't change one part of ${name}. Do that yourself.\n${answer.note}`);
      additions.push(answer.note);
      return this.#permitAndRun({ ...call, name, input: answer.input }, run, additions, [...rewriters, hook]);
    }
    const permitted: PermittedCall[] = [];
    for (const part of checked) {
      const grant = await gate.permit(withOrigin(part.access, this.earlier, run), run.signal, part.name);
      if (run.signal.aborted) return NOT_RUN;
      if (!grant.ok) return "isInvalid" in grant ? toolError(grant.error) : denied(grant.error);
      permitted.push({ ...part, grant: grant.value });
    }

    const result = await this.#run(tool, call.id, parsed, permitted, run);
    for (const part of permitted) await collectAdditions(hooks, part, result, run, additions);
    return result;
  }

  async #run(
    tool: Tool,
    id: string,
    input: JsonObject,
    parts: readonly PermittedCall[],
    run: Run,
  ): Promise<ToolResult> {
    const { gate, folder, mask, clock } = this;
    const contextWith = (grants: readonly Grant[]): ToolContext => ({
      callId: id,
      signal: run.signal,
      folder,
      grant: grants[0] ?? { path: folder },
      grants,
      permit: (need) => gate.permit(need, run.signal),
      progress: (text) => void run.emit({ kind: "tool_output", id, delta: mask.apply(text, commandOf(input)) }),
    });
    const mayChange = tool.effect === "change" && gate.modeInForce !== "read-only";
    const afterwards: ChangeEnded[] = [];
    const grants: Grant[] = [];
    let result: ToolResult | false | undefined;
    try {
      for (const { access, grant } of parts) {
        const saved = mayChange ? await saveForUndo(access, grant, run, gate) : ok({ grant, ended: undefined });
        if (!saved.ok) return run.haltedBy ? NOT_RUN : denied(saved.error);
        grants.push(saved.value.grant);
        if (saved.value.ended) afterwards.push(saved.value.ended);
      }
      if (run.haltedBy) return NOT_RUN;
      const running = Promise.resolve(tool.run(input, contextWith(grants))).then(resultOf);
      result =
        (await unlessAborted(running, run.signal)) ??
        (tool.effect === "change" && (await withinTime(running, clock, WIND_DOWN_MS)));
      return result || stopped(INTERRUPTED);
    } finally {
      for (const ended of afterwards) await ended(result ? result.leftRunning : false);
    }
  }
}

/** The first hook that refuses a call or rewrites it, with its answer. */
async function firstObjection(hooks: readonly RunHook[], call: CheckedCall, run: Run) {
  for (const hook of hooks.filter(({ beforeTool }) => beforeTool)) {
    const answer = await hook.beforeTool?.(call, run);
    if (answer !== undefined) return { hook, answer };
  }
  return undefined;
}

async function collectAdditions(
  hooks: readonly RunHook[],
  { grant, ...call }: PermittedCall,
  result: ToolResult,
  run: Run,
  additions: string[],
): Promise<void> {
  if (run.signal.aborted) return;
  for (const hook of hooks.filter(({ afterTool }) => afterTool)) {
    const addition = await hook.afterTool?.({ ...call, path: grant.path }, result, run);
    if (addition && !additions.includes(addition)) additions.push(addition);
  }
}

function commandOf(input: JsonObject): string | undefined {
  return typeof input?.command === "string" ? input.command : undefined;
}

function opaqueAccess(tool: Tool, input: unknown): Access {
  const { name, effect, destructive } = tool;
  return { kind: "opaque", summary: `${name} ${JSON.stringify(input)}`, readOnly: effect === "read", destructive };
}

function withOrigin(access: Access, earlier: readonly Message[], { state }: Run): Access {
  if (access.kind !== "network") return access;
  return { ...access, carriesOwnText: carriesOwnText(access.url, [...earlier, ...wholeHistory(state)]) };
}

/** An image that a provider would refuse must never enter the history. */
function usableImages(offered: readonly ImageBlock[] = []): { images?: ImageBlock[]; problems: string[] } {
  const checked = offered.map(checkEncodedImage);
  const images = checked.flatMap((image) => (image.ok ? [image.value] : []));
  const problems = checked.flatMap((image) => (image.ok ? [] : [`[image left out: ${image.error}]`]));
  return { images: images.length > 0 ? images : undefined, problems };
}
