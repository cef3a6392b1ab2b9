// The whole interactive session, slash commands included, behind a face of your own.
// This one takes its lines from the arguments, and writes a Markdown transcript.
// Run: ANTHROPIC_API_KEY=... node custom-view.mjs "What is in this folder?" /cost > transcript.md
import { END_OF_INPUT, run } from "indusagi-agent";

const lines = process.argv.slice(2);
const write = (text) => void process.stdout.write(text);

/**
 * It has no `ask`, so whatever needs approval is refused.
 * @type {import("indusagi-agent").InteractiveView}
 */
const view = {
  async prompt() {
    const line = lines.shift();
    if (line === undefined) return END_OF_INPUT;
    write(`## ${line}\n\n`);
    return line;
  },
  render(event) {
    if (event.kind === "text_delta") write(event.delta);
    if (event.kind === "tool_started") write(`\n- called \`${event.name}\`\n\n`);
    if (event.kind === "notice") write(`> ${event.text}\n\n`);
    if (event.kind === "faulted") write(`> Failed: ${event.error.message}\n\n`);
    if (event.kind === "settled") write("\n\n");
  },
  close() {},
};

const input = { nextLine: async () => undefined };
const output = { write, writeError: (text) => void process.stderr.write(text) };
process.exitCode = await run(["--interactive"], { input, output, view });
