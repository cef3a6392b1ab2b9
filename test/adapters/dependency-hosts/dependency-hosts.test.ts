import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { findProgram } from "../../../src/adapters/base/process/find-program.js";
import { ProcessSupervisor } from "../../../src/adapters/base/process/supervisor.js";
import { createCommandParser } from "../../../src/adapters/command-parser/command-parser.js";
import { createDependencyHosts } from "../../../src/adapters/dependency-hosts/dependency-hosts.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.js";

/** A machine with only the given tools, as shell scripts. All its requests go to a proxy that serves `site`. */
async function machine({ files = {}, homeFiles = {}, tools = {}, env = {}, site = {} }) {
  const [project, home, bin] = [scratchRepository(files), scratchFolder(homeFiles), scratchFolder()];
  for (const [name, script] of Object.entries(tools)) install(bin, name, script);
  const requests: string[] = [];
  const proxy = createServer(({ url }, response) => {
    requests.push(url);
    const body = site[url];
    if (body instanceof URL) response.writeHead(302, { location: body.href }).end();
    else response.writeHead(body ? 200 : 404).end(body);
  });
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const loadFetch = async () => createFetch({ http_proxy: address, https_proxy: address });
  const supervisor = new ProcessSupervisor();
  onTestFinished(() => supervisor.stopAll());
  const cacheDir = join(home, "sandbox");

  /** As a new run of the agent would. */
  function start(changes = {}) {
    const options = { supervisor, env: { PATH: bin, HOME: home, ...env, ...changes }, project };
    const hosts = createDependencyHosts({ ...options, home, cacheDir, loadFetch });
    const parser = createCommandParser(options);
    return async (command: string, host: string, folder = project) =>
      hosts.isNeeded(host, await parser.parse(command, folder), folder);
  }
  return { needs: start(), start, project, home, bin, cacheDir, requests };
}

function install(folder, name, script) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, name), 0o755);
}

const NPM = `echo "$PWD" >>"$HOME/asked"; echo 'registry = "http://default.test/"'`;
const json = JSON.stringify;

describe("the user's registries are open to any command", () => {
  it.each([
    [".npmrc", "@team:registry=http://me:pw@ours.test/\n;registry=http://other.test\nproxy=http://other.test"],
    [".yarnrc.yml", 'npmRegistryServer: "http://ours.test"\nhttpProxy: "http://other.test"'],
    [".bunfig.toml", '[install]\nregistry = { url = "http://ours.test" }'],
    [".config/pip/pip.conf", "[global]\nextra-index-url =\n  http://ours.test/simple\nproxy = http://other.test"],
    [".config/uv/uv.toml", '[[index]]\nurl = "http://ours.test/simple"\n# url = "http://other.test"'],
    [".cargo/config.toml", '[source.a]\nregistry = "sparse+http://ours.test/"\n[http]\nproxy = "http://other.test"'],
    [".config/go/env", "GOPROXY=http://first.test|http://ours.test,direct"],
    [".m2/settings.xml", '<s xmlns="http://other.test"><url>http://ours.test</url><!--<url>http://other.test</url>-->'],
    [".gradle/init.d/a.gradle", 'maven { url = uri("http://ours.test") }\n// maven { url "http://other.test" }'],
  ])("in %s", async (path, text) => {
    const { needs } = await machine({ homeFiles: { [path]: text } });
    expect(await needs("make", "OURS.test.")).toBe(true);
    expect(await needs("make", "other.test")).toBe(false);
  });

  it("in a variable", async () => {
    const { needs } = await machine({ env: { UV_INDEX: "a=http://ours.test/simple", API_URL: "http://other.test" } });
    expect([await needs("make", "ours.test"), await needs("make", "other.test")]).toEqual([true, false]);
  });

  it("as Go reports them, with its checksum database", async () => {
    const { needs } = await machine({ tools: { go: "echo http://go.test,direct; echo sums.test+abc" } });
    expect([await needs("make", "go.test"), await needs("make", "sums.test")]).toEqual([true, true]);
  });

  it("as a tool shows by trying to connect", async () => {
    const connect = `http.request(process.env.https_proxy, { method: "CONNECT", path: "index.test:443" }).end()`;
    const { needs } = await machine({ tools: { cargo: `exec ${process.execPath} -e '${connect}'` } });
    expect(await needs("make", "index.test")).toBe(true);
  });
});

describe("a source that the model could have written is open only to its ecosystem", () => {
  it.each([
    ["npm ci", "package-lock.json", json({ resolved: "http://ours.test/a.tgz", funding: "http://other.test" })],
    ["yarn", "web/package.json", json({ dependencies: { a: "git@ours.test:a/b" }, homepage: "http://other.test" })],
    ["pnpm i", "pnpm-lock.yaml", "  resolution: {tarball: http://ours.test/a.tgz}\n  deprecated: http://other.test"],
    ["python3 -m pip install .", "requirements/dev.txt", "-i http://ours.test/simple # http://other.test"],
    ["uv sync", "pyproject.toml", 'dependencies = ["a @ git+http://ours.test/a"]\nHomepage = "http://other.test"'],
    ["cargo test", "Cargo.lock", 'source = "git+http://ours.test/a"\nsource = "registry+http://other.test"'],
    ["go test", "go.mod", "module other.test/app\nrequire ours.test/a v1.0.0"],
    ["./mvnw test", "pom.xml", "<url>http://other.test</url><repositories><url>http://ours.test</url></repositories>"],
    ["./gradlew", "gradle/wrapper/gradle-wrapper.properties", "distributionUrl=http\\://ours.test/gradle.zip"],
    ["git submodule update", ".gitmodules", '[submodule "a"]\n\turl = http://ours.test/a'],
  ])("%s, by %s", async (command, path, text) => {
    const { needs } = await machine({ files: { [path]: text } });
    expect(await needs(`cd . && ${command}`, "ours.test")).toBe(true);
    expect(await needs(command, "other.test")).toBe(false);
    expect(await needs("curl http://ours.test", "ours.test")).toBe(false);
    expect(await needs(command.startsWith("go") ? "npm ci" : "go test", "ours.test")).toBe(false);
  });

  it.each([
    "npm --registry http://ours.test install a",
    "pnpm add http://ours.test/a.tgz",
    ".venv/bin/pip install --index-url=http://ours.test/simple a",
    "cargo add --git http://ours.test/a",
    "go get ours.test/a@latest",
    "PIP_INDEX_URL=http://ours.test/simple pip install a",
    "env GOPROXY=http://ours.test go build",
    "git -C test clone http://ours.test/a",
  ])("%s", async (command) => {
    expect(await (await machine({})).needs(command, "ours.test")).toBe(true);
  });

  it.each([
    "curl http://ours.test",
    "npm install && git status && curl http://ours.test",
    "npm run get http://ours.test",
    "npx get http://ours.test",
    "uv run get add http://ours.test",
    "cargo run -- --git http://ours.test",
    "git commit -m http://ours.test",
    "python3 get.py http://ours.test",
  ])("but not %s", async (command) => {
    const { needs, requests } = await machine({});
    expect(await needs(command, "ours.test")).toBe(false);
    expect(requests).toEqual([]);
  });

  it("a remote, from a linked worktree", async () => {
    const { needs, project, home } = await machine({});
    git(project, "remote", "add", "origin", "http://forge.test/a");
    git(project, "worktree", "add", "-q", join(home, "linked"));
    expect(await needs("git fetch", "forge.test", join(home, "linked"))).toBe(true);
  });

  it("a repository that a downloaded POM names", async () => {
    const { needs, cacheDir } = await machine({});
    writeFiles(cacheDir, {
      "writable/maven/repository/a.pom": "<repositories><url>http://ours.test</url></repositories>",
    });
    expect([await needs("mvn test", "ours.test"), await needs("make", "ours.test")]).toEqual([true, false]);
  });

  it("never a link-local address, nor what an installed package names", async () => {
    const files = { "node_modules/a/.npmrc": "registry=http://ours.test", ".npmrc": "registry=http://169.254.0.9" };
    const { needs } = await machine({ files });
    expect([await needs("npm ci", "ours.test"), await needs("npm ci", "169.254.0.9")]).toEqual([false, false]);
  });
});

describe("download hosts", () => {
  const cargo = {
    homeFiles: { ".cargo/config.toml": 'index = "sparse+http://index.test/"' },
    site: {
      "http://index.test/config.json": json({ dl: "http://api.test/{prefix}/{crate}" }),
      "http://api.test/it/oa/itoa": new URL("http://files.test/a"),
    },
  };

  it("are those that the registry names, and their redirects", async () => {
    const { needs, requests } = await machine({ ...cargo, files: { "Cargo.toml": "" } });
    expect([await needs("make", "api.test"), await needs("make", "files.test")]).toEqual([true, true]);
    expect(requests.filter((url) => url.endsWith("config.json"))).toHaveLength(1);
  });

  it("are not looked up for a project and a command that don't use the registry", async () => {
    const { needs, requests } = await machine(cargo);
    expect(await needs("curl http://other.test", "other.test")).toBe(false);
    expect(requests).toEqual([]);
  });

  it("of a private Python index are found through a package that the project wants", async () => {
    const { needs } = await machine({
      env: { PIP_INDEX_URL: "http://index.test/simple" },
      files: { "requirements.txt": "My_Lib>=1" },
      site: { "http://index.test/simple/my-lib/": '<a href="http://files.test/a.whl#sha256=0">a</a>' },
    });
    expect(await needs("pip install -r requirements.txt", "files.test")).toBe(true);
  });

  it("of the project's source are followed only as far as commands have gone", async () => {
    const { needs, requests } = await machine({
      files: { "gradle-wrapper.properties": "distributionUrl=http://a.test/g.zip" },
      site: { "http://a.test/g.zip": new URL("http://b.test/g"), "http://b.test/g": new URL("http://c.test/g") },
    });
    expect(await needs("./gradlew", "c.test")).toBe(false);
    expect(requests).toEqual([]);
    for (const host of ["a.test", "b.test", "c.test"]) expect(await needs("./gradlew", host)).toBe(true);
    expect(await needs("curl http://c.test", "c.test")).toBe(false);
  });
});

describe("asking a tool", () => {
  it("happens once, outside the project, until the user's settings change", async () => {
    const { needs, start, home } = await machine({ tools: { npm: NPM } });
    for (const run of [() => needs, () => needs, start]) expect(await run()("npm ci", "default.test")).toBe(true);
    expect(readFileSync(join(home, "asked"), "utf8")).toBe("/\n");
    await start({ npm_config_registry: "http://new.test" })("npm ci", "default.test");
    expect(readFileSync(join(home, "asked"), "utf8")).toBe("/\n/\n");
  });

  it("runs none of the project's programs, and passes on no variable that leads to one", async () => {
    const { start, project, bin, home } = await machine({
      tools: { go: 'echo "[$NODE_OPTIONS] $PATH" >"$HOME/seen"' },
    });
    install(join(project, "bin"), "npm", NPM);
    const needs = start({ PATH: `${project}/bin:${bin}`, NODE_OPTIONS: `--require=${project}/a.js` });
    expect(await needs("npm ci", "default.test")).toBe(false);
    expect(existsSync(join(home, "asked"))).toBe(false);
    expect(readFileSync(join(home, "seen"), "utf8")).toBe(`[] ${bin}\n`);
  });

  it("works with the real npm", async () => {
    const { needs, bin } = await machine({
      env: { npm_config_globalconfig: join(scratchFolder({ rc: "registry=http://global.test" }), "rc") },
    });
    symlinkSync(findProgram("npm", process.env), join(bin, "npm"));
    symlinkSync(process.execPath, join(bin, "node"));
    expect(await needs("npm ci", "global.test")).toBe(true);
  });

  it("is spared by a stored answer of version 1, but not by an old or damaged one", async () => {
    const { needs, start, cacheDir } = await machine({ tools: { npm: NPM } });
    await needs("npm ci", "default.test");
    const [key] = Object.keys(JSON.parse(readFileSync(join(cacheDir, "registries.json"), "utf8")).answers);
    const stored = (at) => `{"version":1,"answers":{"${key}":{"at":${at},"urls":["http://stored.test/"]}}}`;
    for (const [text, isUsed] of [
      [stored(Date.now()), true],
      [stored(0), false],
      ["{", false],
    ]) {
      writeFiles(cacheDir, { "registries.json": text });
      expect(await start()("npm ci", isUsed ? "stored.test" : "default.test")).toBe(true);
    }
  });
});
