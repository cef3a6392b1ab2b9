// Rewrites src/domain/secrets/secretlint-shapes.ts from the newest release of secretlint's recommended rules.
// Only their patterns are taken, since secretlint itself is asynchronous and too slow to run on all output.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PACKAGE = "@secretlint/secretlint-rule-preset-recommend";
const TARGET = join(import.meta.dirname, "../src/domain/secrets/secretlint-shapes.ts");
const PATTERN_LITERAL = /^\s*const \w*pattern = \/(.+)\/g[imu]*;$/gim;
/** Rules for whole URLs, settings and key blocks. The mask has its own, which leave the harmless parts visible. */
const NOT_A_TOKEN = /PRIVATE KEY|_authToken|:\\\/\\\/(?!hooks)/;
const WORD_START = /^(\\b|\(\?<!\\p\{L\}\))/;
/** A group of alternatives, then plain characters. Either may be missing. */
const OPENING = /^(?:\((?:\?:|\?<\w+>)?([^()]+)\))?((?:[\w:-]|\\[./])*)/;

function download() {
  const folder = mkdtempSync(join(tmpdir(), "secretlint-"));
  try {
    const tarball = execFileSync("npm", ["pack", "--silent", PACKAGE], { cwd: folder, encoding: "utf8" }).trim();
    execFileSync("tar", ["-xzf", tarball], { cwd: folder });
    const read = (path) => readFileSync(join(folder, "package", path), "utf8");
    const { version } = JSON.parse(read("package.json"));
    return { version, licence: read("LICENSE"), code: read("module/index.js") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The plain texts that every match begins with. */
function prefixesOf(pattern) {
  const [, alternatives = "", rest] = OPENING.exec(pattern);
  const prefixes = alternatives
    .split("|")
    .map((first) => (first.includes("[") ? first.slice(0, first.indexOf("[")) : first + rest.replaceAll("\\", "")));
  if (prefixes.some((prefix) => prefix.length < 3)) throw new Error(`no usable prefix in ${pattern}`);
  return prefixes;
}

const { version, licence, code } = download();
const rows = [...code.matchAll(PATTERN_LITERAL)]
  .map(([, pattern]) => pattern.replace(WORD_START, ""))
  .filter((pattern) => !NOT_A_TOKEN.test(pattern))
  .map((pattern) => `  { prefixes: ${JSON.stringify(prefixesOf(pattern))}, pattern: ${JSON.stringify(pattern)} },`);
const notice = [`These patterns are from ${PACKAGE} ${version}.`, "", ...licence.trim().split("\n")];
const source = [
  "// Written by scripts/update-token-shapes.mjs. Run that, and don't edit this file.",
  "/*!",
  ...notice.map((line) => ` * ${line}`.trimEnd()),
  " */",
  "export const SECRETLINT_SHAPES = [",
  ...rows,
  "];",
];
writeFileSync(TARGET, `${source.join("\n")}\n`);
execFileSync("npx", ["biome", "format", "--write", TARGET], { cwd: join(import.meta.dirname, "..") });
