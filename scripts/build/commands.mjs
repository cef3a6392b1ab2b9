// Bundles the commands. The target of each dynamic import in src/ becomes an "area": one CJS file that the launcher
// loads on demand, through a V8 code cache. Areas share no code, so they can't share classes or module state.
import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { build } from "esbuild";
import { blessedPlugin } from "./blessed.mjs";
import { lazyBuiltinsPlugin } from "./lazy-builtins.mjs";
import { leanFetchPlugin } from "./lean-fetch.mjs";
import { noticesFor } from "./notices.mjs";
import { ripgrepPlugin } from "./ripgrep.mjs";

const COMMANDS = ["indusagi", "agent"];
/** Packages that find files beside themselves, or are optional, stay in node_modules. */
const EXTERNAL = /^(@deepseek-ai\/|bullmq$|ioredis$|pg$)/;
/** Touching Node's own `Headers` or `Response` loads its whole fetch, so these SDKs get those of the fetch they use. */
const USES_OUR_FETCH = /models\/(anthropic|openai)\/invoke/;

/** CommonJS has no `import.meta`, and a path serves wherever we use its URL. */
const OWN_PATH = { "import.meta.url": "__filename", "import.meta.filename": "__filename" };

const WITHOUT_WEB_CLASSES = {
  inject: ["scripts/build/fetch-classes.mjs"],
  define: { "globalThis.ReadableStream": "undefined" },
};

export async function buildCommands(out, schemasPlugin, { minify }) {
  const areas = new Map();
  const bundleOnce = (entry) => {
    const name = relative("src", entry)
      .replace(/^.*node_modules\//, "")
      .replace(/\.\w+$/, "")
      .replace(/\W+/g, "-");
    if (!areas.has(name)) areas.set(name, bundleArea(entry, plugins, minify));
    return name;
  };
  const plugins = [
    areaPlugin(bundleOnce),
    leanFetchPlugin,
    lazyBuiltinsPlugin,
    schemasPlugin,
    blessedPlugin,
    ripgrepPlugin,
  ];
  bundleOnce(resolve("src/app/main.ts"));

  await mkdir(join(out, "areas"), { recursive: true });
  const hashes = [];
  const metafiles = [];
  // Bundling one area finds others, which this loop then reaches.
  for (const [name, bundling] of areas) {
    const { code, metafile } = await bundling;
    metafiles.push(metafile);
    hashes.push(createHash("sha256").update(code).digest("hex"));
    await writeFile(join(out, "areas", `${name}.cjs`), code);
  }
  await bundleLandlockLauncher(out, minify);
  await writeFile(join(out, "THIRD-PARTY-NOTICES.txt"), await noticesFor(metafiles, "areas/"));
  const buildId = createHash("sha256").update(hashes.sort().join()).digest("hex").slice(0, 16);
  const launcher = await readFile("scripts/build/launcher.cjs", "utf8");
  for (const command of COMMANDS) {
    const source = launcher.replace("BUILD_ID_HERE", buildId).replace("COMMAND_HERE", command);
    await writeFile(join(out, `${command}.cjs`), source, { mode: 0o755 });
  }
}

/** It runs as a process of its own. The "imports" of package.json lead to it. */
function bundleLandlockLauncher(out, minify) {
  return build({
    entryPoints: ["src/adapters/shell/sandbox/launcher/main.ts"],
    outfile: join(out, "landlock-launcher.cjs"),
    bundle: true,
    minify,
    format: "cjs",
    platform: "node",
    target: "node20",
    define: OWN_PATH,
    logLevel: "error",
  });
}

async function bundleArea(entry, plugins, minify) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    minify,
    format: "cjs",
    platform: "node",
    target: "node20",
    mainFields: ["module", "main"],
    legalComments: "eof",
    logLevel: "error",
    supported: { "dynamic-import": false },
    define: OWN_PATH,
    ...(USES_OUR_FETCH.test(entry) && WITHOUT_WEB_CLASSES),
    // The launcher runs the file as an expression, which spares it from joining strings.
    banner: { js: "(function (module, exports, require, __filename) {" },
    footer: { js: "})" },
    plugins,
  });
  return { code: asAscii(outputFiles[0].text), metafile };
}

/**
 * One wider character would make V8 keep a whole file at two bytes a character. esbuild escapes those in strings, and
 * leaves those in comments, patterns and tagged templates. An escape means the same in all but a template's raw text.
 */
function asAscii(code) {
  return code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function areaPlugin(bundleOnce) {
  return {
    name: "areas",
    setup(bundler) {
      bundler.onResolve({ filter: EXTERNAL }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter: /./ }, async ({ path, kind, importer, resolveDir }) => {
        if (kind !== "dynamic-import" || importer.includes("node_modules") || path.startsWith("node:")) return;
        const target = await bundler.resolve(path, { kind: "import-statement", resolveDir });
        if (target.errors.length > 0) return { errors: target.errors };
        return { path: `area:${bundleOnce(target.path)}`, external: true };
      });
    },
  };
}
