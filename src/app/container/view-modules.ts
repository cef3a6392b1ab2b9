import { join } from "node:path";
import { TextView } from "../../adapters/cli-text/text-view.js";
import { once } from "../../domain/once.js";
import { isAttended } from "../boot/io.js";
import { resolveVersion } from "../version.js";
import type { Module, Resolved } from "./module.js";
import { TOKENS as T } from "./tokens.js";

const NEEDS = { invocation: T.Invocation, io: T.Io, input: T.Input, output: T.Output };

/** The view of a one-shot run or a subcommand. Standard output is kept for the answer. */
export const oneShotViewModule: Module = (provide) =>
  provide(T.View, NEEDS, (deps) => {
    const { invocation, io } = deps;
    const isVerbose = invocation.command === "agent" || invocation.subcommand === "team";
    const streams = !isVerbose && invocation.flags["output-schema"] === undefined;
    const activity = isVerbose || (io.terminals?.error ?? false);
    return once(async () => io.view ?? new TextView({ ...textViewIo(deps), streams, activity, faults: false }));
  });

/** The terminal UI when someone attends a capable terminal, and plain text otherwise. */
export const replViewModule: Module = (provide) =>
  provide(T.View, { ...NEEDS, host: T.Host, paths: T.Paths, mask: T.Mask }, (deps) =>
    once(async () => {
      const { invocation, io, host, paths, mask } = deps;
      const screen = isAttended(io) && !invocation.flags.plain && host.env.TERM !== "dumb" ? io.screen : undefined;
      if (io.view || !screen) return io.view ?? new TextView(textViewIo(deps));
      const { createTuiView } = await import("../../adapters/tui/tui-view.js");
      const { stdin, stdout } = screen;
      const historyPath = join(paths.locator.projectStateDir(paths.project), "prompts.jsonl");
      const view = createTuiView({ stdin, stdout, env: host.env, historyPath, mask, version: resolveVersion() });
      host.closables.push(() => view.restore());
      io.onCrash?.(() => view.restore());
      return view;
    }),
  );

function textViewIo({ io, input, output }: Resolved<typeof NEEDS>) {
  return { input, output, attended: isAttended(io), toTerminal: io.terminals?.output };
}
