import { EFFORTS } from "../../ports/model.js";
import { PERMISSION_MODES } from "../../ports/permission.js";
import { TOOL_COLLECTIONS } from "../../ports/settings.js";
import * as is from "../base/validation/builders.js";
import { validator } from "../base/validation/own-validators.js";

// Every setting has a description, which editors show.
const described = (schema: is.Schema) => (description: string) => ({ description, ...schema });
const record = (description: string, fields: is.Fields, required?: string[]) =>
  described(is.closedObject(fields, required))(description);
const list = (description: string, items: is.Schema) => described(is.listOf(items))(description);
const choice = (description: string, values: readonly string[]) => described(is.oneOf(values))(description);
const whole = (description: string, minimum = 1) => described(is.integer(minimum))(description);
const text = described({ ...is.text, minLength: 1 });
const texts = described(is.listOf({ ...is.text, minLength: 1 }));
const textMap = described({ ...is.anyObject, additionalProperties: is.text });
const url = described({ ...is.text, pattern: "^https?://\\S+$" });
const flag = described(is.flag);
const dollars = described(is.amount);
const seconds = described({ ...is.number, exclusiveMinimum: 0, maximum: 86_400 });

const MCP_SERVER = {
  ...record("A server that is started by `command`, or reached at `url`.", {
    id: text("The prefix of its tools' names. In a map, the key is the id."),
    command: text("The program to start."),
    args: list("The program's arguments.", is.text),
    env: textMap("Variables for the program. Values may refer to the environment's."),
    cwd: text("The folder that the program starts in, relative to that of a .mcp.json, or to the working folder."),
    url: text("The address of a hosted server."),
    headers: textMap("Headers for a hosted server. Values may refer to environment variables."),
    timeoutSecs: seconds("How long to wait for the server."),
    disabled: flag("Leaves the server out."),
    disabledTools: texts("Tools to leave out, by the server's own names."),
    type: text("Accepted from other programs' files. The transport is found without it."),
    description: text("A note for people."),
  }),
  if: { required: ["url"] },
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  then: { properties: { command: false } },
  else: { required: ["command"] },
};

const RATES = {
  input: dollars("Per million input tokens."),
  output: dollars("Per million output tokens."),
  cacheRead: dollars("Per million tokens read from the cache."),
  cacheWrite: dollars("Per million tokens written to the cache."),
};

const LONG_PROMPT_RATES = record(
  "Rates for the whole request once its input exceeds `inputTokens`.",
  { ...RATES, inputTokens: whole("The size above which these rates apply.") },
  ["input", "output", "inputTokens"],
);

const MODEL = record(
  "Adds a model to the catalog, or corrects one.",
  {
    id: text("The id that the provider is sent."),
    aliases: texts("Other names for it."),
    contextWindow: whole("In tokens."),
    maxOutputTokens: whole("The longest reply."),
    price: record("In US dollars.", { ...RATES, above: LONG_PROMPT_RATES }, ["input", "output"]),
    thinking: choice("How its reasoning is controlled.", ["adaptive", "budget", "effort"]),
    efforts: list("The reasoning efforts it accepts.", is.oneOf(EFFORTS)),
    vision: flag("False for a model that refuses images."),
    editTool: choice("The tool that it edits files with.", ["edit_file", "apply_patch"]),
  },
  ["id"],
);

const COMPAT = record("How the endpoint departs from its protocol. Most of this is also learned from its refusals.", {
  maxTokensField: choice("Where the output limit goes.", ["max_tokens", "max_completion_tokens"]),
  effortField: choice("Where the reasoning effort goes.", ["reasoning_effort", "reasoning"]),
  cacheKeyField: choice("The field that takes the conversation's id.", ["prompt_cache_key", "session_id"]),
  cacheControl: flag("The model caches only when cache_control asks it to."),
  requiresReasoning: flag("Every assistant message needs reasoning_content."),
  alternateRoles: flag("The user's and the assistant's messages must alternate."),
  systemRole: flag("False puts the system prompt in the first user message."),
  shortCallIds: flag("A call's id must be nine letters or digits."),
  strictTools: flag("The endpoint can hold a model to a tool's schema."),
  freeformTools: flag("A tool can take plain text that follows a grammar."),
  additionalTools: flag("A tool can be defined in the middle of a conversation."),
  eagerToolInput: flag("A call's arguments can stream as they are written."),
  truncates: flag("The server drops what exceeds its window, without an error."),
  omit: texts("Optional fields that are never sent, such as stream_options."),
});

const PROVIDER = record("Adjusts a built-in provider, or declares a compatible endpoint.", {
  baseUrl: url("Where requests go."),
  protocol: choice("The API that it speaks.", ["anthropic", "openai-chat", "openai-responses", "gemini"]),
  apiKeyEnv: text("The environment variable that holds its key."),
  headers: textMap("Sent with every request."),
  compat: COMPAT,
  models: list("Its models.", MODEL),
  oauth: record("Browser sign-in. Read from the profile only.", {
    clientId: text("Your own OAuth client id."),
    authorizeUrl: url("The authorization endpoint."),
    tokenUrl: url("The token endpoint."),
    redirectUri: text("The redirect address registered for the client."),
    scope: text("Scopes, separated by spaces."),
  }),
});

const HOOK = record(
  "A command that gets the event as JSON on standard input.",
  {
    command: text("A shell command."),
    tools: texts("The tools that it applies to; all, if absent."),
    timeoutSecs: seconds("How long it may run."),
    cwd: text("Where it starts, relative to the project. By default the working folder."),
    format: choice("Makes its input, exit code and output mean what they do to Claude Code.", ["claude"]),
    matcher: text("With that format, Claude Code's pattern for what it applies to."),
    if: text("For a hook on tools, a permission rule that the call must fit."),
  },
  ["command"],
);

const LANGUAGE_SERVER = record(
  "A program that speaks the Language Server Protocol on its standard streams.",
  {
    command: text("A shell command."),
    extensions: list("The endings of the files that it checks, such as .c.", { ...is.text, pattern: "^\\.\\w+$" }),
  },
  ["command", "extensions"],
);

const MODE = choice("What the agent may do without asking.", PERMISSION_MODES);

/** The one description of a valid `settings.json`. */
export const SETTINGS_SCHEMA: is.Schema = {
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "indusagi settings",
  ...record("The profile's settings.json, or a project's .indusagi/settings.json.", {
    $schema: text("Tells an editor where this schema is."),
    defaultModel: text("The model to use without --model: a catalog id, an alias or provider/id."),
    systemPrompt: { description: "The system prompt of new conversations.", type: "string" },
    tools: record("The built-in tools.", { collection: choice("Each holds the one before it.", TOOL_COLLECTIONS) }),
    mcpServers: {
      description: "MCP servers to connect at the start: an array, or a map keyed by id.",
      type: ["array", "object"],
      items: { allOf: [{ $ref: "#/definitions/mcpServer" }, { required: ["id"] }] },
      additionalProperties: { $ref: "#/definitions/mcpServer" },
    },
    compaction: record("When and how a long conversation is shortened.", {
      triggerRatio: {
        description: "The share of the context window at which it starts.",
        type: "number",
        exclusiveMinimum: 0,
        maximum: 1,
      },
      keepRecent: whole("How many of the latest rounds stay untouched.", 0),
      forCost: flag("Old tool output is also dropped when that is expected to cost less than keeping it."),
      keepWarm: flag("The provider's cache is renewed for a while during a pause."),
    }),
    permissions: {
      ...record("The permission mode by itself, or the mode and rules such as Bash(git push:*).", {
        mode: MODE,
        allow: texts("Rules for what runs unasked."),
        ask: texts("Rules for what asks first. They win over `allow`."),
        deny: texts("Rules for what is refused. They win over all others."),
      }),
      type: ["object", "string"],
      if: { not: { type: "string" } },
      else: MODE,
    },
    sandbox: record("What commands may reach. Paths start at ~, at / or in the working folder.", {
      read: texts("Hidden paths that become readable."),
      write: texts("Paths outside the project that become writable."),
      hide: texts("Paths to hide, besides the usual credential stores."),
      network: flag("True opens every host. False closes the network to commands and the web tools."),
      hosts: texts("Hosts that commands reach unasked. *.example.com stands for its subdomains."),
      ports: list("Your loopback ports that a team's tasks reach. By default, those of the usual databases.", {
        ...is.integer(1),
        maximum: 65_535,
      }),
      passEnv: texts("Provider secrets that commands inherit all the same."),
    }),
    providers: { description: "Keyed by provider id.", type: "object", additionalProperties: PROVIDER },
    maxCost: dollars("The most that one run may spend, in US dollars."),
    team: record("Agent teams.", { maxParallel: whole("How many tasks run at once.") }),
    hooks: record("Commands that run at fixed points.", {
      sessionStart: list("Before a conversation's first prompt. Its output goes to the model.", HOOK),
      promptSubmit: list("Before each prompt. A failure refuses the prompt.", HOOK),
      beforeTool: list("Before a tool call. A failure refuses the call.", HOOK),
      afterTool: list("After a tool call.", HOOK),
      turnEnd: list("At the end of a turn. A failure goes back to the model.", HOOK),
      notify: list("When the agent waits for you. Read from the profile only.", HOOK),
    }),
    diagnostics: record("Has language servers list the errors that an edit caused.", {
      enabled: flag("False starts no server."),
      servers: list("Servers besides those that are found by themselves.", LANGUAGE_SERVER),
    }),
    webSearch: record("The service behind web_search.", {
      backend: choice("DuckDuckGo needs no key.", ["duckduckgo", "brave", "tavily", "searxng"]),
      url: url("The service's address."),
      apiKeyEnv: text("The environment variable that holds its key."),
    }),
    retry: record("How failed model requests are retried.", {
      maxAttempts: whole("Attempts at one request, the first included."),
      idleTimeoutSecs: seconds("How long a model may stay silent before the attempt is given up."),
    }),
  }),
  definitions: { mcpServer: MCP_SERVER },
};

export const isSettings = validator(SETTINGS_SCHEMA);
