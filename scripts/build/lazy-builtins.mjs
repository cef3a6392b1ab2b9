// Node loads some of its own modules only when they are required, at a few milliseconds each. Bundles import them
// at the top, so each import is pointed at a stand-in that requires the real module when a member is first used.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const SLOW =
  /^(node:)?(child_process|crypto|dns|dns\/promises|fs\/promises|http|https|net|os|readline|stream\/promises|timers\/promises|tls|tty|zlib)$/;

/** By namespace. A package may list a module's members, so its stand-in defines each. We only name them. */
const STAND_INS = {
  "lazy-listed": (name) => `
    let real;
    for (const name of ${JSON.stringify(Object.keys(require(name)).join(" "))}.split(" ")) {
      Object.defineProperty(exports, name, { enumerable: true, get: () => (real ??= require("node:${name}"))[name] });
    }`,
  // esbuild copies a module's own members, and keeps its prototype.
  "lazy-named": (name) => `
    let real;
    const get = (_, name) => (name === "__esModule" ? undefined : (real ??= require("node:${name}"))[name]);
    module.exports = Object.create(new Proxy({}, { get }));`,
};

export const lazyBuiltinsPlugin = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: SLOW }, ({ path, namespace, importer, kind }) => {
      const name = path.replace("node:", "");
      if (namespace in STAND_INS) return { path: `node:${name}`, external: true };
      const isOurs = kind === "import-statement" && !importer.includes("node_modules");
      return { path: name, namespace: isOurs ? "lazy-named" : "lazy-listed", sideEffects: false };
    });
    for (const [namespace, write] of Object.entries(STAND_INS)) {
      bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: write(path) }));
    }
  },
};
