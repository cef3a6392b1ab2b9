// Bundles the library as ES modules. The entry points and the targets of dynamic imports share chunks, so there is one
// copy of each of our modules. Names are not shortened, so that a stack trace stays readable.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { build } from "esbuild";
import { blessedPlugin } from "./blessed.mjs";
import { lazyBuiltinsPlugin } from "./lazy-builtins.mjs";
import { leanFetchPlugin } from "./lean-fetch.mjs";
import { noticesFor } from "./notices.mjs";

const MAIN = "src/app/index.ts";
const DOMAIN = "src/app/domain.ts";
const ENTRY_POINTS = [MAIN, DOMAIN, "src/app/testing.ts"];

/** Any other dependency loads from node_modules. A package that users don't install is always bundled. */
const BUNDLED = [
  // An import waits for these.
  "inversify",
  "reflect-metadata",
  "shlex",
  // A first reply or a first tool call waits for these.
  "@anthropic-ai/sdk",
  "ajv",
  "eventsource-parser",
  "minipass-fetch",
  "openai",
  "unbash",
  // As it is published, a user's bundler can't resolve its imports.
  "blessed",
];
const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+/;
const SDK_FILE = /node_modules\/(@anthropic-ai\/sdk|openai)\/.*\.mjs$/;
/** The first two branches skip the places where an escape would mean something else. */
const WIDE_CHARACTER = /String\.raw`(?:\\.|[^\\`])*`|\\.|([\u0080-\uffff])/gs;

export async function buildLibrary(out, schemasPlugin) {
  const { outputFiles, metafile } = await build({
    entryPoints: ENTRY_POINTS,
    outdir: out,
    outbase: "src",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 120,
    write: false,
    metafile: true,
    format: "esm",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    logLevel: "error",
    plugins: [
      oneCorePlugin,
      externalsPlugin,
      requiredBuiltinsPlugin,
      lazyBuiltinsPlugin,
      leanFetchPlugin,
      sdkClassesPlugin,
      blessedPlugin,
      schemasPlugin,
    ],
  });
  for (const { path, text } of outputFiles) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, asAscii(text));
  }
  await writeFile(join(out, "THIRD-PARTY-NOTICES.txt"), await noticesFor([metafile], "chunks/"));
}

/** esbuild leaves regular expressions unescaped, and one wide character makes V8 hold the whole file at twice the size. */
function asAscii(code) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return code.replace(WIDE_CHARACTER, (whole, wide) => (wide ? escaped(wide) : whole));
}

const isOurs = (path) => path.startsWith(resolve("src"));

/**
 * esbuild makes a chunk for each set of entry points that share a module, which would scatter the main entry point over
 * dozens of files. So each dynamic import goes through a module that also imports all of it. The domain's
 * own go through its entry point, which keeps Node out of them.
 */
const oneCorePlugin = {
  name: "one-core",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, kind, importer, resolveDir }) => {
      if (kind !== "dynamic-import" || !isOurs(importer)) return;
      return { path: relative(".", join(resolveDir, path)), namespace: "on-demand" };
    });
    bundler.onLoad({ filter: /./, namespace: "on-demand" }, ({ path }) => ({
      contents: `import "./${path.startsWith("src/domain/") ? DOMAIN : MAIN}"; export * from "./${path}";`,
      resolveDir: ".",
    }));
  },
};

const externalsPlugin = {
  name: "externals",
  async setup(bundler) {
    const { dependencies, optionalDependencies, peerDependencies } = JSON.parse(await readFile("package.json", "utf8"));
    const installed = { ...dependencies, ...optionalDependencies, ...peerDependencies };
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) => {
      const [name] = PACKAGE_NAME.exec(path);
      const isInstalled = isOurs(importer) && name in installed && !BUNDLED.includes(name);
      return isInstalled || (kind === "dynamic-import" && isBuiltin(path)) ? { path, external: true } : undefined;
    });
  },
};

/**
 * An ES module has no `require`, with which CommonJS code asks for Node's modules. This one needs no `import.meta`, so
 * it survives being bundled again in any format.
 */
const requiredBuiltinsPlugin = {
  name: "required-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "require-call" && isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `import { createRequire } from "node:module"; module.exports = createRequire("/")("${path}");`,
    }));
  },
};

/** Touching Node's own `Headers` or `Response` loads its whole fetch, so the SDKs get those of the fetch they use. */
const sdkClassesPlugin = {
  name: "sdk-classes",
  setup(bundler) {
    const classes = JSON.stringify(resolve("scripts/build/fetch-classes.mjs"));
    bundler.onLoad({ filter: SDK_FILE }, async ({ path }) => {
      const source = (await readFile(path, "utf8")).replaceAll("globalThis.ReadableStream", "undefined");
      const names = ["FormData", "Headers", "Request", "Response"].filter((name) => source.includes(name));
      return { contents: names.length > 0 ? `import { ${names} } from ${classes};\n${source}` : source };
    });
  },
};
