// Real package managers, through the built command. Each user's configuration names a mirror, a login and a dead proxy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { closedWorld } from "./closed-world.js";
import { cargoRegistry, goProxy, mavenRepository, npmRegistry, parent, pom, pythonIndex } from "./registries.js";
import { BACKENDS } from "./sandboxes.js";

const TOKEN = "dummy-registry-token";
const DEAD_PROXY = "http://127.0.0.1:9";
const SUCCEEDED = /\[exit code 0\](\nWhat it left running .*)?$/;

const NPMRC = "registry=http://npm.test/\naudit=false\nupdate-notifier=false\n";
const NPMRC_WITH_LOGIN = `${NPMRC}//npm.test/:_authToken=${TOKEN}\nproxy=${DEAD_PROXY}\nhttps-proxy=${DEAD_PROXY}\n`;
const NODE_PROJECT = {
  "project/package.json": JSON.stringify({ name: "app", license: "MIT", scripts: { test: "node test.js" } }),
  "project/test.js": "console.log('got', require('ms').n)",
};
const PYPROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = []\n';
const PYTHON_TEST = `python -c 'import dep; print("got", dep.n)'`;
const MAVEN = {
  site: mavenRepository,
  files: {
    ".m2/settings.xml": `<settings>
      <servers><server><id>ours</id><username>me</username><password>${TOKEN}</password></server></servers>
      <proxies><proxy><protocol>http</protocol><host>127.0.0.1</host><port>9</port></proxy></proxies>
      <mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>http://maven.test</url></mirror></mirrors>
    </settings>`,
    "project/pom.xml": pom("app", `${parent("base")}<name>got \${n}</name>`),
  },
};

const CASES = {
  npm: {
    site: npmRegistry,
    files: { ".npmrc": NPMRC_WITH_LOGIN, ...NODE_PROJECT },
    command: "npm install ms && npm test",
  },
  "npm under make": {
    site: npmRegistry,
    files: { ".npmrc": NPMRC, ...NODE_PROJECT, "project/Makefile": "all:\n\tnpm install ms && npm test\n" },
    command: "make",
  },
  pnpm: {
    site: npmRegistry,
    files: { ".npmrc": NPMRC_WITH_LOGIN, ...NODE_PROJECT },
    command: "pnpm add ms && pnpm test",
  },
  Yarn: {
    site: npmRegistry,
    files: { ".npmrc": NPMRC_WITH_LOGIN, ".yarnrc": 'registry "http://npm.test/"\n', ...NODE_PROJECT },
    command: "yarn add ms && yarn test",
  },
  "Yarn 4": {
    site: npmRegistry,
    files: {
      ".yarnrc.yml": `npmRegistryServer: "http://npm.test"\nnpmAuthToken: ${TOKEN}\nhttpProxy: "${DEAD_PROXY}"\n`,
      "project/.yarnrc.yml": 'unsafeHttpWhitelist: ["*.test"]\nenableTelemetry: false\n',
      ...NODE_PROJECT,
    },
    command: `${process.env.TEST_YARN_4} add ms && ${process.env.TEST_YARN_4} test`,
  },
  Bun: {
    site: npmRegistry,
    files: { ".npmrc": NPMRC_WITH_LOGIN, ...NODE_PROJECT },
    command: "bun add ms && bun run test",
  },
  pip: {
    site: pythonIndex,
    files: {
      ".config/pip/pip.conf": `[global]\nindex-url = http://me:${TOKEN}@python.test/simple\nproxy = ${DEAD_PROXY}
trusted-host = python.test python-files.test\n`,
    },
    command: `python3 -m venv .venv && .venv/bin/pip install dep && .venv/bin/${PYTHON_TEST}`,
  },
  uv: {
    site: pythonIndex,
    files: {
      ".config/uv/uv.toml": `[[index]]\nurl = "http://me:${TOKEN}@python.test/simple"\ndefault = true\n`,
      "project/pyproject.toml": PYPROJECT,
    },
    command: `uv add dep && uv run ${PYTHON_TEST}`,
  },
  Poetry: {
    site: pythonIndex,
    files: {
      ".cache/pypoetry/virtualenvs/envs.toml": "",
      ".config/pypoetry/auth.toml": `[http-basic.ours]\nusername = "me"\npassword = "${TOKEN}"\n`,
      "project/pyproject.toml": `${PYPROJECT}[[tool.poetry.source]]\nname = "ours"\nurl = "http://python.test/simple"\n`,
    },
    command: `poetry add dep && poetry run ${PYTHON_TEST}`,
  },
  Cargo: {
    site: cargoRegistry,
    files: {
      ".cargo/config.toml": `[registries.ours]\nindex = "sparse+http://cargo.test/"\n[http]\nproxy = "${DEAD_PROXY}"\n`,
      ".cargo/credentials.toml": `[registries.ours]\ntoken = "${TOKEN}"\n`,
      "project/Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
      "project/src/lib.rs": '#[test] fn uses_dep() { println!("got {}", dep::N); }',
    },
    command: "cargo add --registry ours dep && cargo test --lib -- --nocapture",
  },
  Go: {
    site: goProxy,
    files: {
      ".config/go/env": `GOPROXY=http://me:${TOKEN}@go.test\nGOSUMDB=off\nGOFLAGS=-modcacherw\n`,
      "project/go.mod": "module app\n",
      "project/app_test.go": `package app
import ("testing"; "code.test/dep")
func TestDep(t *testing.T) { t.Log("got", dep.N) }`,
    },
    command: "go get code.test/dep@v1.0.0 && go test -v",
  },
  Maven: { ...MAVEN, command: "mvn -B validate" },
  "Maven 3.9": { ...MAVEN, command: `${process.env.TEST_MAVEN_39} -B validate` },
  Gradle: {
    site: mavenRepository,
    files: {
      ".gradle/gradle.properties": `repoPassword=${TOKEN}\nmirror=http://maven.test\norg.gradle.daemon=false
systemProp.http.proxyHost=127.0.0.1\nsystemProp.http.proxyPort=9\n`,
      "project/build.gradle": `configurations { deps }
repositories { maven { url = mirror; allowInsecureProtocol = true } }
dependencies { deps "test:dep:1" }
tasks.register("check") { doLast { println "got " + zipTree(configurations.deps.singleFile).singleFile.text } }`,
    },
    command: "gradle check",
  },
};

describe.each(BACKENDS)("package managers under %s", (backend) => {
  it.each(Object.keys(CASES))("%s adds a dependency and uses it, unasked", async (name) => {
    const { site, files, command } = CASES[name];
    const { byAgent, requests } = await closedWorld(backend, site(), files);
    const [result] = await byAgent(command);
    expect(result).toMatch(SUCCEEDED);
    expect(result).toContain("got 42");
    expect(result).not.toMatch(/npm warn|warning:|\[WARNING\]|Picked up/);
    expect(requests.filter((request) => request.includes(" "))).toEqual([]);
  });

  it("pnpm and the user take turns with one node_modules, and the user's store is untouched", async () => {
    const { byAgent, byHand, home } = await closedWorld(backend, npmRegistry(), { ".npmrc": NPMRC, ...NODE_PROJECT });
    const store = () => readdirSync(join(home, ".local/share/pnpm/store/v10/files"), { recursive: true });
    await byHand("pnpm add ms");
    const before = store();
    expect((await byAgent("pnpm add other && pnpm test"))[0]).toMatch(SUCCEEDED);
    expect(store()).toEqual(before);
    await byHand("pnpm remove other && rm -r node_modules");
    expect((await byAgent("pnpm install"))[0]).toMatch(SUCCEEDED);
    expect((await byHand("pnpm add other && pnpm test")).stdout).toContain("got 42");
  });

  it("git fetches from the project's remote past a configured proxy, and curl reaches no such host", async () => {
    const site = { "http://forge.test/app/info/refs?service=git-upload-pack": `${"1".repeat(40)}\trefs/heads/main\n` };
    const { byAgent, byHand, requests } = await closedWorld(backend, site, {
      ".gitconfig": `[http]\nproxy = ${DEAD_PROXY}\n`,
    });
    await byHand("git remote add origin http://forge.test/app");
    const [curled, listed] = await byAgent("curl -fsS http://forge.test/curled", "git ls-remote origin");
    expect(curled).toContain("--allow-host forge.test");
    expect(listed).toContain("refs/heads/main");
    expect(requests).not.toContain("http://forge.test/curled");
  });

  it("a command finds no credential in the copies of configuration, and can't change them", async () => {
    const files = { ".npmrc": NPMRC_WITH_LOGIN, ...MAVEN.files, ...CASES.Gradle.files };
    const { byAgent, home } = await closedWorld(backend, {}, files);
    const copies = "~/.indusagi/sandbox/read-only ~/.indusagi/sandbox/writable";
    const [found, changed] = await byAgent(
      `grep -rl maven.test ${copies}; grep -r ${TOKEN} ${copies}`,
      "echo registry=http://other.test >~/.indusagi/sandbox/read-only/npmrc",
    );
    expect(found).toMatch(/^\S+settings\.xml\n\S+gradle\.properties\n+\[exit code 1\]/);
    expect(changed).not.toMatch(SUCCEEDED);
    expect(readFileSync(join(home, ".indusagi/sandbox/read-only/npmrc"), "utf8")).toContain(NPMRC);
  });

  it("headless Chromium renders a page from a dev server that an earlier command started", async () => {
    const page = "<body><script>document.write(6 * 7)</script>";
    const { byAgent } = await closedWorld(backend, {}, { "project/index.html": page });
    const quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking";
    const flags = `${quiet} --disable-component-update --disable-sync ${process.getuid() === 0 ? "--no-sandbox" : ""}`;
    const [, rendered] = await byAgent(
      "python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 & until curl -s localhost:8000; do sleep 0.1; done",
      `chromium --headless ${flags} --dump-dom http://localhost:8000/`,
    );
    expect(rendered).toContain("</script>42");
  });
});
