// Installs the last commit as users do. It needs the npm registry.
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../library/programs.js";
import { git, scratchFolder, writeFiles } from "../support/scratch.js";

const INSTALL_MS = 600_000;
const QUIET = { npm_config_audit: "false", npm_config_fund: "false", npm_config_update_notifier: "false" };
const SCRIPT = [
  { calls: [{ name: "search_files", input: { content_pattern: "needle" } }] },
  { calls: [{ name: "run_command", input: { command: "cp a.txt b.txt" } }] },
  { text: "Copied." },
];

/** Stricter than our own, and it checks our declarations and all that they import. */
const CONSUMER_OPTIONS = {
  strict: true,
  skipLibCheck: false,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  verbatimModuleSyntax: true,
  module: "nodenext",
  target: "es2023",
  lib: ["es2023"],
  types: ["node"],
};
const EXAMPLE_OPTIONS = {
  allowJs: true,
  checkJs: true,
  noImplicitAny: false,
  noUncheckedIndexedAccess: false,
  noEmit: true,
};
const IMPORTED_PACKAGE = /(?:from|^import) "((?:@[\w.-]+\/)?[\w.-]+)(?:\/[^"]*)?";$/gm;

const workshop = realpathSync(mkdtempSync(join(tmpdir(), "indusagi-package-")));
const clone = join(workshop, "a clone");
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const tarball = join(workshop, `${manifest.name}-${manifest.version}.tgz`);

function inFolder(cwd, program, ...args) {
  const options = {
    cwd,
    env: { ...process.env, ...QUIET, npm_config_cache: join(workshop, "cache") },
    maxBuffer: 2 ** 24,
    timeout: INSTALL_MS,
  };
  const running = promisify(execFile)(program, args, options);
  running.child.stdin.end();
  return running.catch(({ message, stdout }) => Promise.reject(new Error(`${message}\n${stdout}`)));
}

/** A run that needs the packages with binaries: ripgrep, and the sandbox's launcher where that is used. */
async function expectWorkingCommand(program, ...args) {
  const folder = scratchFolder({ "a.txt": "needle", "script.json": JSON.stringify(SCRIPT) });
  const { stdout, stderr } = await inFolder(folder, program, ...args, "-m", "scripted/script.json", "copy it");
  expect(stdout).toBe("Copied.\n");
  expect(readFileSync(join(folder, "b.txt"), "utf8")).toBe("needle");
  return stderr;
}

async function expectWorkingCommands(bin) {
  await expectWorkingCommand(join(bin, "indusagi"), "-p");
  expect(await expectWorkingCommand(join(bin, "agent"))).toMatch(/a\.txt.*needle/);
}

function typeCheck(project, include, options = {}) {
  const config = { compilerOptions: { ...CONSUMER_OPTIONS, ...options }, include };
  writeFiles(project, { "tsconfig.json": JSON.stringify(config) });
  return inFolder(project, join(clone, "node_modules/.bin/tsc"));
}

/** Those of our development packages that the examples import, with their types, as arguments for npm. */
function packagesFor(examples) {
  const sources = readdirSync(examples).map((name) => readFileSync(join(examples, name), "utf8"));
  const imported = sources.flatMap((source) => [...source.matchAll(IMPORTED_PACKAGE)].map(([, name]) => name));
  const names = [...new Set(imported)].flatMap((name) => [name, `@types/${name}`]);
  return names.filter((name) => manifest.devDependencies[name]).map(atOurVersion);
}

const atOurVersion = (name) => `${name}@${manifest.devDependencies[name]}`;

/** Runs the examples' own tests. Node follows these links, so every import then resolves inside the project. */
async function expectWorkingExamples(project) {
  const links = { dist: "node_modules/indusagi-agent/dist", "docs/examples": "examples" };
  for (const [path, target] of Object.entries(links)) {
    rmSync(join(clone, path), { recursive: true, force: true });
    symlinkSync(join(project, target), join(clone, path));
  }
  const { stdout } = await inFolder(clone, "node_modules/.bin/vitest", "run", "test/library/examples.test.ts");
  expect(stdout).toMatch(/1 passed/);
}

beforeAll(async () => {
  git(workshop, "clone", "--quiet", ROOT, clone);
  await inFolder(clone, "npm", "ci");
  await inFolder(clone, "npm", "pack", "--pack-destination", workshop);
}, INSTALL_MS);

afterAll(() => rmSync(workshop, { recursive: true, force: true }), INSTALL_MS);

test("the lockfile names no registry, and installing leaves the clone clean", () => {
  expect(readFileSync(join(clone, "package-lock.json"), "utf8")).not.toMatch(/"resolved"|\.tgz/);
  expect(git(clone, "status", "--porcelain")).toBe("");
});

test("npm start works in the folder where it was run, and with -s prints only the answer", async () => {
  await expectWorkingCommand("npm", "--prefix", clone, "start", "-s", "--", "-p");
});

test("npm test builds and runs tests in a fresh clone", async () => {
  rmSync(join(clone, "dist"), { recursive: true });
  const { stdout } = await inFolder(clone, "npm", "test", "--", "test/library/examples.test.ts");
  expect(stdout).toMatch(/1 passed/);
});

test("publint and are-the-types-wrong find nothing", async () => {
  const tool = (name, ...args) => inFolder(clone, join(clone, "node_modules/.bin", name), ...args);
  expect((await tool("publint", "run", tarball, "--strict")).stdout).not.toMatch(/Errors|Warnings/);
  expect((await tool("attw", tarball, "--profile", "esm-only")).stdout).toContain("indusagi-agent/testing");
});

test("a global install gives both commands, with the notices of what they bundle", async () => {
  const prefix = join(workshop, "prefix");
  // A new prefix would also move npm's own configuration, which may say how to reach the registry.
  const config = (await inFolder(workshop, "npm", "config", "get", "globalconfig")).stdout.trim();
  await inFolder(workshop, "npm", "install", "--global", "--prefix", prefix, "--globalconfig", config, tarball);
  await expectWorkingCommands(join(prefix, "bin"));
  const installed = join(prefix, "lib/node_modules/indusagi-agent");
  const notices = readFileSync(join(installed, "dist/bin/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["@anthropic-ai/sdk", "openai", "blessed", "inversify"]) expect(notices).toContain(`\n${name} `);
  expect(notices).toContain("Permission is hereby granted");
  const inLibrary = readFileSync(join(installed, "dist/lib/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["@anthropic-ai/sdk", "openai", "inversify"]) expect(inLibrary).toContain(`\n${name} `);
  expect(readdirSync(installed)).not.toContain("src");
});

test.each([
  ["the tarball", tarball],
  ["a git URL", `git+${pathToFileURL(ROOT)}`],
])(
  "a project that installs %s gets the commands, and a library and examples that type-check and run",
  async (_name, source) => {
    const project = mkdtempSync(join(workshop, "project-"));
    writeFiles(project, { "package.json": '{"type":"module"}' });
    await inFolder(project, "npm", "install", source, atOurVersion("@types/node"));
    const packages = readdirSync(join(project, "node_modules"));
    for (const peer of Object.keys(manifest.peerDependencies)) expect(packages).not.toContain(peer);
    expect(readdirSync(join(project, "node_modules/@types"))).not.toContain("pg");
    await expectWorkingCommands(join(project, "node_modules/.bin"));

    cpSync(join(clone, "test/library/samples/consumer.ts"), join(project, "consumer.ts"));
    await typeCheck(project, ["consumer.ts"]);
    expect(await inFolder(project, "node", "consumer.js")).toEqual({ stdout: "5\n", stderr: "" });

    const examples = join(project, "examples");
    cpSync(join(project, "node_modules/indusagi-agent/docs/examples"), examples, { recursive: true });
    await inFolder(project, "npm", "install", ...packagesFor(examples));
    await typeCheck(project, ["examples"], EXAMPLE_OPTIONS);
    await expectWorkingExamples(project);
  },
  INSTALL_MS,
);
