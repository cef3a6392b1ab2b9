/** The input of `spawn_agent_team`, and the format of a plan file. */
export const PLAN_SCHEMA = {
  type: "object",
  properties: {
    teammates: {
      type: "array",
      maxItems: 256,
      items: {
        type: "object",
        properties: {
          name: { type: "string", minLength: 1 },
          role: { type: "string" },
          require_plan_approval: { type: "boolean", description: "You review its plan before it may write" },
          model: { type: "string", description: "Default: yours" },
        },
        required: ["name", "role"],
        additionalProperties: false,
      },
    },
    tasks: {
      type: "array",
      maxItems: 2000,
      items: {
        type: "object",
        properties: {
          title: { type: "string", minLength: 1 },
          description: { type: "string" },
          target_file: { type: "string", description: "The file that this task owns" },
          depends_on: { type: "array", items: { type: "integer" }, description: "Task indexes, from 0" },
          priority: { type: "integer", description: "Lower runs first" },
          verify: { type: "string", description: "Command that must pass for this task to land" },
        },
        required: ["title", "description"],
        additionalProperties: false,
      },
    },
    auto_assign: { type: "boolean", description: "Match tasks to roles by keyword (default true)" },
    verify: {
      type: "string",
      description:
        "Command that checks the whole project, such as npm test. If tasks add dependencies, install them first",
    },
    setup: { type: "string", description: "Command that installs dependencies on a remote worker" },
  },
  required: ["teammates", "tasks"],
  additionalProperties: false,
} as const;

/** The input of `team_board`. */
export const BOARD_SCHEMA = {
  type: "object",
  properties: { note: { type: "string" } },
  additionalProperties: false,
} as const;
