#!/usr/bin/env node
// Loads the bundled areas on demand, through a V8 code cache. The cache is executable, so it lives in the profile,
// which no sandboxed command can write. V8 checks little of it, so it is filed under the build and the Node version.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const { HOME, INDUSAGI_HOME } = process.env;
const profile = INDUSAGI_HOME || (HOME && path.join(HOME, ".indusagi"));
const caches = profile && path.isAbsolute(profile) && path.join(profile, "code-cache");
const cache = caches && path.join(caches, `BUILD_ID_HERE-${process.version}-${process.arch}`);
const MAX_CACHES = 4;
const EARLY_SAVE_MS = 2000;

/**
 * Node 20's V8 optimizes functions that are barely warm, which costs a turn a fifth of its CPU time and several MB.
 * This budget is how much a function runs between looks at it. Later versions of V8 count in another way.
 */
const BUDGETS = { usual: 67_584, ours: 500_000 };
const v8 = process.versions.v8.startsWith("11.3.") ? require("node:v8") : undefined;

const loaded = new Map();
const scripts = new Map();
let isCacheStale = false;

function load(id) {
  if (!id.startsWith("area:")) return withUsualFlags(() => require(id));
  const name = id.slice("area:".length);
  if (!loaded.has(name)) {
    const filename = `${__dirname}/areas/${name}.cjs`;
    const cachedData = ignoringErrors(() => cache && fs.readFileSync(`${cache}/${name}`));
    // The build leaves only ASCII, which needs no decoding.
    const source = fs.readFileSync(filename, "latin1");
    const script = withUsualFlags(() => new Script(source, { filename, cachedData }));
    scripts.set(name, script);
    if (!cachedData || script.cachedDataRejected) markStale();
    const module = { exports: {} };
    script.runInThisContext()(module, module.exports, load, filename);
    loaded.set(name, module.exports);
  }
  return loaded.get(name);
}

/** V8 refuses a code cache that was made under other flags, and that includes those of Node's own modules. */
function withUsualFlags(act) {
  v8?.setFlagsFromString(`--interrupt-budget=${BUDGETS.usual}`);
  try {
    return act();
  } finally {
    v8?.setFlagsFromString(`--interrupt-budget=${BUDGETS.ours}`);
  }
}

/** The caches are saved at exit, to take in all that was compiled, and once before, since a long run may be killed. */
function markStale() {
  if (isCacheStale) return;
  isCacheStale = true;
  const save = () => ignoringErrors(() => withUsualFlags(saveCaches));
  setTimeout(save, EARLY_SAVE_MS).unref();
  process.on("exit", save);
}

/** Saves every loaded area's cache, since a run that needed a new area used more of the others too. */
function saveCaches() {
  // A run that loads one area, such as `--help`, has compiled too little to be worth keeping.
  if (loaded.size < 2) return;
  if (fs.mkdirSync(cache, { recursive: true, mode: 0o700 })) pruneCaches();
  for (const [name, script] of scripts) {
    const draft = path.join(cache, `${name}.${process.pid}`);
    fs.writeFileSync(draft, script.createCachedData(), { mode: 0o600 });
    fs.renameSync(draft, path.join(cache, name));
  }
}

function pruneCaches() {
  const folders = fs.readdirSync(caches).map((name) => path.join(caches, name));
  folders.sort((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs);
  for (const folder of folders.slice(MAX_CACHES)) fs.rmSync(folder, { recursive: true });
}

/** A cache that can't be read or written costs only time. */
function ignoringErrors(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

load("area:app-main").main("COMMAND_HERE");
