import { join } from "node:path";
import { TextView } from "../../adapters/cli-text/text-view.js";
import { once } from "../../domain/once.js";
import type { InteractiveView } from "../../ports/view.js";
import { isAttended, screenFor } from "../boot/io.js";
import { resolveVersion } from "../version.js";
import type { Module, Resolved } from "./module.js";
import { TOKENS as T } from "./tokens.js";

const NEEDS = { invocation: T.Invocation, io: T.Io, input: T.Input, output: T.Output };
const SCREEN_NEEDS = { ...NEEDS, host: T.Host, paths: T.Paths, mask: T.Mask };
type ScreenDeps = Resolved<typeof SCREEN_NEEDS>;

/** The view of a one-shot run or a subcommand. Standard output is kept for the answer. */
export const oneShotViewModule: Module = (provide) =>
  provide(T.View, NEEDS, (deps) => once(async () => oneShotView(deps)));

export const replViewModule: Module = (provide) =>
  provide(T.View, SCREEN_NEEDS, (deps) =>
    once(async () => deps.io.view ?? (await openTui(deps)) ?? new TextView(textViewIo(deps))),
  );

export const teamViewModule: Module = (provide) =>
  provide(T.View, SCREEN_NEEDS, (deps) => once(async () => (await openTui(deps)) ?? oneShotView(deps)));

async function openTui(deps: ScreenDeps): Promise<InteractiveView | undefined> {
  const { io, host, paths, mask } = deps;
  const screen = screenFor(deps);
  if (!screen) return undefined;
  const { createTuiView } = await import("../../adapters/tui/tui-view.js");
  const { stdin, stdout } = screen;
  const historyPath = join(paths.locator.projectStateDir(paths.project), "prompts.jsonl");
  const view = createTuiView({
    stdin,
    stdout,
    env: host.env,
    project: paths.project,
    historyPath,
    mask,
    version: resolveVersion(),
    terminal: io.terminal,
  });
  host.closables.push(() => view.restore());
  io.onCrash?.(() => view.restore());
  return view;
}

function oneShotView(deps: Resolved<typeof NEEDS>): InteractiveView {
  const { invocation, io } = deps;
  const isVerbose = invocation.command === "agent" || invocation.subcommand === "team";
  const streams = !isVerbose && invocation.flags["output-schema"] === undefined;
  const activity = isVerbose || (io.terminals?.error ?? false);
  return io.view ?? new TextView({ ...textViewIo(deps), streams, activity, faults: false });
}

function textViewIo({ io, input, output }: Resolved<typeof NEEDS>) {
  return { input, output, attended: isAttended(io), toTerminal: io.terminals?.output };
}
