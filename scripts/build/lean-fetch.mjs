// Leaves out, or puts off, what minipass-fetch loads and a model's reply never needs.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";

export const leanFetchPlugin = {
  name: "lean-fetch",
  setup(bundler) {
    // It asks for this 500 KB package, for a method that we never call.
    bundler.onLoad({ filter: /node_modules\/iconv-lite\// }, () => ({ contents: "" }));
    // In Node 20, a literal that begins with a spread makes new hidden classes each time: 10 KB for each request here.
    bundler.onLoad({ filter: /minipass-fetch\/lib\/request\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replace("...urlProps,", "method: undefined, ...urlProps,"),
    }));
    // It also loads zlib at once, and a model's replies aren't compressed.
    bundler.onResolve({ filter: /^minizlib$/ }, ({ importer }) =>
      importer.includes("minipass-fetch") ? { path: resolve("scripts/build/lazy-minizlib.cjs") } : undefined,
    );
  },
};
