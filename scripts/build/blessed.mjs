// Makes blessed bundle, and leaves out what a screen that only draws never runs.
import { readFile } from "node:fs/promises";

const EMPTY = "module.exports = {};";

/** Replacements for whole modules, by their path under blessed/lib. */
const REPLACEMENTS = {
  // The original requires every widget by a computed path.
  "widget.js": 'exports.Screen = require("./widgets/screen");',
  "widgets/box.js": EMPTY,
  "widgets/element.js": EMPTY,
  "widgets/log.js": EMPTY,
  "gpmclient.js": EMPTY,
  // The view parses keys and measures characters itself.
  "keys.js": "exports.emitKeypressEvents = () => {};",
  "unicode.js": EMPTY,
};

/** Edits for what no option of blessed turns off. The build fails if the text to replace is gone. */
const PATCHES = {
  // Runs `tmux -V` at every launch inside tmux, for a feature that isn't used.
  "program.js": [["if (!self.tmux) return 2;", "return 2;"]],
  // The view supplies its own terminfo entry, so the fallback files beside the module are never read.
  "tput.js": [["__dirname", '""']],
};

export const blessedPlugin = {
  name: "blessed",
  setup(build) {
    build.onLoad({ filter: /node_modules\/blessed\/lib\// }, async ({ path }) => {
      const name = path.split("/blessed/lib/").at(-1);
      let contents = REPLACEMENTS[name] ?? (await readFile(path, "utf8"));
      for (const [before, after] of PATCHES[name] ?? []) {
        if (!contents.includes(before)) throw new Error(`blessed's ${name} no longer holds ${before}`);
        contents = contents.replaceAll(before, after);
      }
      // Loading these costs milliseconds, and nothing that draws calls them.
      return { contents: contents.replace(/require\('(assert|child_process)'\)/g, "undefined") };
    });
  },
};
