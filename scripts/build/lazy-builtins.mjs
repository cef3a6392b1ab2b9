// Node loads some of its own modules only when they are required, at a few milliseconds each. Bundles import them
// at the top, so each import is pointed at a stand-in that requires the real module when a member is first used.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const SLOW =
  /^(node:)?(child_process|crypto|dns|dns\/promises|fs\/promises|http|https|net|os|readline|stream\/promises|tls|tty|zlib)$/;

export const lazyBuiltinsPlugin = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: SLOW }, ({ path, namespace }) => {
      const name = path.replace("node:", "");
      return namespace === "lazy" ? { path: `node:${name}`, external: true } : { path: name, namespace: "lazy" };
    });
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `
        let real;
        for (const name of ${JSON.stringify(Object.keys(require(path)).join(" "))}.split(" ")) {
          Object.defineProperty(exports, name, { enumerable: true, get: () => (real ??= require("node:${path}"))[name] });
        }`,
    }));
  },
};
