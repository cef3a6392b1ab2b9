// Registries of our own, each with one small package. Most keep their files on a second host, as the real ones do.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../support/scratch.js";

/** Bodies by URL. A `URL` in place of a body is a redirect. */
export type Site = Record<string, string | Buffer | URL>;

const digest = (algorithm, bytes, encoding: "hex" | "base64" = "hex") =>
  createHash(algorithm).update(bytes).digest(encoding);

function tarball(files) {
  return execFileSync("tar", ["czf", "-", ...Object.keys(files)], { cwd: scratchFolder(files) });
}

function zip(files) {
  const cwd = scratchFolder(files);
  const script = "import sys, zipfile\nwith zipfile.ZipFile('out', 'w') as z: [z.write(name) for name in sys.argv[1:]]";
  execFileSync("python3", ["-c", script, ...Object.keys(files)], { cwd });
  return readFileSync(join(cwd, "out"));
}

export function npmRegistry(): Site {
  const entries = ["ms", "other"].flatMap((name) => {
    const manifest = { name, version: "1.0.0" };
    const bytes = tarball({ "package/package.json": JSON.stringify(manifest), "package/index.js": "exports.n = 42" });
    const url = `http://npm-files.test/${name}/-/${name}-1.0.0.tgz`;
    const dist = {
      tarball: url,
      shasum: digest("sha1", bytes),
      integrity: `sha512-${digest("sha512", bytes, "base64")}`,
    };
    const time = { "1.0.0": "2020-01-01T00:00:00.000Z" };
    const packument = { name, time, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": { ...manifest, dist } } };
    return [
      [`http://npm.test/${name}`, JSON.stringify(packument)],
      [url, bytes],
    ];
  });
  return Object.fromEntries(entries);
}

export function pythonIndex(): Site {
  const bytes = zip({
    "dep.py": "n = 42\n",
    "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
    "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "dep-1.0.dist-info/RECORD": "",
  });
  const url = "http://python-files.test/dep-1.0-py3-none-any.whl";
  const page = `<!DOCTYPE html><a href="${url}#sha256=${digest("sha256", bytes)}">dep-1.0-py3-none-any.whl</a>`;
  return { "http://python.test/simple/dep/": page, [url]: bytes };
}

export function cargoRegistry(): Site {
  const bytes = tarball({
    "dep-1.0.0/Cargo.toml": '[package]\nname = "dep"\nversion = "1.0.0"\nedition = "2021"\n',
    "dep-1.0.0/src/lib.rs": "pub const N: u8 = 42;",
  });
  const entry = { name: "dep", vers: "1.0.0", deps: [], features: {}, cksum: digest("sha256", bytes), yanked: false };
  return {
    "http://cargo.test/config.json": JSON.stringify({ dl: "http://cargo-files.test" }),
    "http://cargo.test/3/d/dep": JSON.stringify(entry),
    "http://cargo-files.test/dep/1.0.0/download": bytes,
  };
}

export function goProxy(): Site {
  const module = "module code.test/dep\n";
  const version = "http://go.test/code.test/dep/@v/v1.0.0";
  return {
    "http://go.test/code.test/dep/@v/list": "v1.0.0\n",
    [`${version}.info`]: JSON.stringify({ Version: "v1.0.0" }),
    [`${version}.mod`]: module,
    [`${version}.zip`]: new URL("http://go-files.test/dep.zip"),
    "http://go-files.test/dep.zip": zip({
      "code.test/dep@v1.0.0/go.mod": module,
      "code.test/dep@v1.0.0/dep.go": "package dep\nconst N = 42\n",
    }),
  };
}

export function pom(artifact, body = "") {
  const coordinates = `<groupId>test</groupId><artifactId>${artifact}</artifactId><version>1</version>`;
  return `<project><modelVersion>4.0.0</modelVersion>${coordinates}${body}</project>`;
}

export function parent(artifact) {
  const coordinates = `<groupId>test</groupId><artifactId>${artifact}</artifactId><version>1</version>`;
  return `<parent>${coordinates}<relativePath/></parent>`;
}

export function mavenRepository(): Site {
  const files = {
    "test/base/1/base-1.pom": pom("base", "<packaging>pom</packaging><properties><n>42</n></properties>"),
    "test/dep/1/dep-1.pom": pom("dep"),
    "test/dep/1/dep-1.jar": zip({ "n.txt": "42" }),
  };
  const entries = Object.entries(files).flatMap(([path, body]) => [
    [`http://maven.test/${path}`, body],
    [`http://maven.test/${path}.sha1`, digest("sha1", body)],
  ]);
  return Object.fromEntries(entries);
}
