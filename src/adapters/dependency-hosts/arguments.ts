import { urlsIn } from "./urls.js";

/** The arguments that are the tool's own. Those after `--` are for a program that it runs. */
function own(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

/** The URLs given to the matching options, as `--name url` or `--name=url`. */
export function optionUrls(args: readonly string[], option: RegExp): string[] {
  return own(args).flatMap((arg, index) => {
    const [name = "", ...value] = arg.split("=");
    if (!option.test(name)) return [];
    return urlsIn(value.length > 0 ? value.join("=") : (args[index + 1] ?? ""));
  });
}

/** What follows one of the matching subcommands. Nothing does if the tool is to run a program, as in `uv run x add`. */
export function operandsOf(args: readonly string[], subcommand: RegExp): readonly string[] {
  const index = args.findIndex((arg) => subcommand.test(arg) || /^(?:run|run-script|exec|x|dlx|test|--)$/.test(arg));
  return subcommand.test(args[index] ?? "") ? args.slice(index + 1).filter((arg) => !arg.startsWith("-")) : [];
}
