// A user's program. It must type-check against the built declarations, and it prints "5".
import { type Agent, createAgent, createEmbeddedContainer, defineTool, startTeam, type Team, TOKENS } from "indusagi-agent";
import type { Clock, RunEvent } from "indusagi-agent/domain";
import { fileSystemContract, MemoryFileSystem, scriptedModel } from "indusagi-agent/testing";
import { z } from "zod";

export type {
  AgentDeps, AuthIo, BootContext, BootIo, Closable, CompactionSettings, CredentialStore, EndOfInput, FlagKind, FlagSpec,
  FlagValue, InputSource, InteractiveView, InvocationError, MakeAgent, Mode, NoRunnerError, OutputSink,
  ParsedInvocation, Runner, Settings, ShellLocator, Stage, StoredCredential, TokenizeOptions, ToolCollectionName,
  ToolSettings, Upgrade,
} from "indusagi-agent";
// Every type that an option mentions.
export type {
  Approver, Attach, Budget, CheckedCall, Checkpoints, CommandParser, Container, DependencyHosts, Effort, Environment,
  HistoryMessage, LanguageServers, NamedAgent, PermissionMode, Run, RunHook, Schema, Skill, TeamRunner, ToolBox,
  ToolDefinition, WordRemedy,
} from "indusagi-agent";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

const add = defineTool({
  name: "add",
  description: "Adds numbers.",
  effect: "read",
  inputSchema: {
    type: "object",
    properties: { terms: { type: "array", items: { type: "number" } }, unit: { enum: ["m", "s"] } },
    required: ["terms"],
    additionalProperties: false,
  },
  run(input) {
    true satisfies Same<typeof input.terms, number[]>;
    true satisfies Same<typeof input.unit, "m" | "s" | undefined>;
    // @ts-expect-error: the schema has no such property
    input.other;
    return { output: String(input.terms.reduce((a, b) => a + b)) };
  },
});

const container = createEmbeddedContainer();
const clock = container.get(TOKENS.Clock);
true satisfies Same<typeof clock, Clock>;
container.rebind(TOKENS.Files).toConstantValue(new MemoryFileSystem());
// @ts-expect-error: a clock is not a shell
() => container.rebind(TOKENS.Shell).toConstantValue(clock);
fileSystemContract satisfies (...args: never[]) => readonly { name: string }[];

const model = scriptedModel([{ calls: [{ name: "add", input: { terms: [2, 3] } }] }, { text: "Done." }]);
const agent = createAgent({ container, model, tools: [add] });
for await (const event of agent.stream("Add 2 and 3.")) {
  true satisfies Same<typeof event, RunEvent>;
  if (event.kind === "tool_finished") console.log(event.outcome.output);
}
await agent.close();

async function typedOnly() {
  await using typed = createAgent({ history: [{ role: "user", content: "Hello" }] });
  typed satisfies Agent;
  // @ts-expect-error: the gate is no part of the public surface
  typed.gate;
  defineTool({
    name: "repeat",
    description: "Repeats a word.",
    effect: "read",
    inputSchema: z.object({ word: z.string(), times: z.int().default(2) }),
    run(input) {
      true satisfies Same<typeof input, { word: string; times: number }>;
      return [input.word.repeat(input.times)];
    },
  });
  const { output } = await typed.submit("Count.", { outputSchema: z.object({ count: z.int() }) });
  true satisfies Same<typeof output, { count: number } | undefined>;
  const listed = await typed.submit("List.", { outputSchema: { type: "array", items: { type: "string" } } });
  true satisfies Same<typeof listed.output, string[] | undefined>;
  await using team = startTeam({ teammates: [], tasks: [] });
  team satisfies Team;
}
typedOnly satisfies () => unknown;
