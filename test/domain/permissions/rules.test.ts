import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { TOKENS } from "../../../src/app/container/tokens.js";
import { createEmbeddedContainer } from "../../../src/app/library/embedded-container.js";
import { Conversation } from "../../../src/domain/conversation/conversation.js";
import { decide } from "../../../src/domain/permissions/policy.js";
import { ruleBookOf } from "../../../src/domain/permissions/rule-book.js";
import { parseRule } from "../../../src/domain/permissions/rule-syntax.js";
import { matchesText } from "../../../src/domain/permissions/wildcards.js";
import { answering, call, runCalls, testAgent } from "../../support/agent.js";
import { scratchFolder } from "../../support/scratch.js";

const place = { folder: "/p/sub", project: "/p", home: "/h" };
const boundary = { writable: ["/p"], readable: [], hidden: ["/h/.ssh"], network: "by-host" };
const sandbox = { backend: "bubblewrap", canBlockNetwork: true };
const write = (path) => ["write_file", { path, content: "x" }];

function judge(access, rules = {}, more = {}) {
  const context = { mode: "workspace", boundary, sandbox, place, path: access.path ?? "/p", ...more };
  return decide(access, { ...context, rules: ruleBookOf(rules, [place]) });
}

function verdictOf({ refusal, question }) {
  return refusal ? "refused" : question ? "asked" : "allowed";
}

async function judgeCommand(text, rules, mode = "workspace") {
  const parser = createEmbeddedContainer({ env: { PATH: process.env.PATH, HOME: scratchFolder() } }).get(TOKENS.Parser);
  const command = await parser.parse(text, scratchFolder());
  return judge({ kind: "command", command: text }, rules, { mode, command });
}

describe("a command rule", () => {
  it.each([
    ["npm run deploy", "refused"],
    ["ls && npm  run deploy --prod", "refused"],
    ["echo $(npm run deploy)", "refused"],
    ["what=deploy; npm run $what", "refused"],
    ["bash -c 'timeout 5 /usr/bin/npm run deploy'", "refused"],
    ["git -C ../other reset --hard", "refused"],
    ["npm run -s deploy", "refused"],
    ["rm -f -v build -r", "refused"],
    ["rm -r build", "allowed"],
    ["$(command -v node) -v", "allowed"],
    ['"$(pwd)/script"', "allowed"],
    ["npm run $(cat name)", "asked"],
    ["npm run deploy; if", "refused"],
    ["npm run deployment-test", "allowed"],
    ["echo npm run deploy", "allowed"],
    ["git status", "allowed"],
  ])("that denies makes `%s` %s, even in the full mode", async (text, expected) => {
    const rules = { deny: ["Bash(npm run deploy:*)", "run_command(git reset *)", "Bash(rm -rf *)"], allow: ["Bash"] };
    for (const mode of ["workspace", "full"]) expect(verdictOf(await judgeCommand(text, rules, mode))).toBe(expected);
  });

  it.each([
    ["npm test", "allowed"],
    ["cd app && npm test -- --watch | head", "allowed"],
    ["git status && cat a | wc -l", "allowed"],
    ["npm test; rm a", "asked"],
    ["npm test $(rm a)", "asked"],
    ["npm test > src/a.js", "asked"],
    ["NODE_OPTIONS=--require=./a npm test", "asked"],
    ["./npm test", "asked"],
  ])("that allows makes `%s` %s in the ask mode", async (text, expected) => {
    expect(verdictOf(await judgeCommand(text, { allow: ["Bash(npm test:*)"] }, "ask"))).toBe(expected);
  });

  it("that asks wins over one that allows", async () => {
    const { question } = await judgeCommand("make clean", { allow: ["Bash(make:*)"], ask: ["Bash(make clean)"] });
    expect(question).toMatchObject({ action: "run", reason: "the rule Bash(make clean) says to ask" });
  });
});

describe("a push", () => {
  const PUSH = "git status && git push --force origin HEAD";

  it("asks, offers its rule, and then runs with the user's credentials", async () => {
    const { question, confinement } = await judgeCommand(PUSH);
    expect(question).toMatchObject({ action: "run unsandboxed", rules: ["Bash(git push:*)"] });
    expect(confinement).toBeUndefined();
  });

  it("is refused in the read-only mode, whatever the rules allow", async () => {
    expect(verdictOf(await judgeCommand(PUSH, { allow: ["Bash"] }, "read-only"))).toBe("refused");
  });

  it("that a rule allows takes nothing else out of the sandbox", async () => {
    const rules = { allow: ["Bash(git push:*)", "Bash(npm test)"] };
    expect(await judgeCommand(PUSH, rules)).toEqual({});
    for (const first of ["npm test", "./script", "git commit -m x"]) {
      expect((await judgeCommand(`${first} && git push`, rules)).refusal).toContain("as a command of its own");
    }
  });

  it("goes through with its commit under the rules that its question names", async () => {
    const line = "git add -A && git commit -m x && git push";
    const { question } = await judgeCommand(line);
    expect(await judgeCommand(line, { allow: question.rules })).toEqual({});
  });
});

describe("a path rule", () => {
  it.each([
    ["Read(./secrets/**)", "/p/secrets/a/b", "refused"],
    ["Read(./secrets/**)", "/p/sub/secrets/a", "refused"],
    ["Read(./secrets/**)", "/p/secrets-old/a", "allowed"],
    ["Read(secrets/)", "/p/x/secrets/a", "refused"],
    ["Read(*.pem)", "/p/a/b/key.pem", "refused"],
    ["Read(./.env.*)", "/p/.env.local", "refused"],
    ["Read(/config/*.yml)", "/p/config/a/b.yml", "allowed"],
    ["Read(/config/*.yml)", "/p/config/b.yml", "refused"],
    ["read_file(~/notes)", "/h/notes/a", "refused"],
    ["Read(//etc/**)", "/etc/hosts", "refused"],
    ["Edit(./secrets/**)", "/p/secrets/a", "allowed"],
  ])("%s makes reading %s %s", (rule, path, expected) => {
    expect(verdictOf(judge({ kind: "read", path }, { deny: [rule] }))).toBe(expected);
  });

  it.each([
    ["Edit", "write", "/p/a", "allowed"],
    ["Edit", "write", "/elsewhere/a", "asked"],
    ["Edit(//elsewhere/**)", "write", "/elsewhere/a", "allowed"],
    ["Edit(**)", "write", "/p/.git/config", "asked"],
    ["Edit(**)", "write", "/p/.claude/settings.json", "asked"],
    ["Read(~/**)", "read", "/h/.ssh/id", "asked"],
  ])("that allows %s leaves a %s of %s %s", (rule, kind, path, expected) => {
    expect(verdictOf(judge({ kind, path }, { allow: [rule] }, { mode: "ask" }))).toBe(expected);
  });

  it("keeps files from reads, searches and plain commands, through links too, with no sandbox", async () => {
    const folder = scratchFolder({ "store/private.txt": "needle one", "a/b.pem": "needle two", "open.txt": "needle" });
    symlinkSync("store/private.txt", join(folder, "private.txt"));
    symlinkSync("a/b.pem", join(folder, "link"));
    const calls = [
      ["search_files", { content_pattern: "needle" }],
      ...["private.txt", "store/private.txt", "link"].map((path) => ["read_file", { path }]),
      ...["cat private.txt", "git show HEAD:private.txt"].map((command) => ["run_command", { command }]),
    ];
    const settings = { permissions: { deny: ["Read(./private.txt)", "Read(*.pem)"] } };
    const [searched, ...others] = (await runCalls(calls, { folder, settings })).results;
    expect(searched.output).toBe("open.txt:1:needle");
    for (const { output } of others) expect(output).toMatch(/^Refused: the rule Read/);
  });
});

describe("a tool rule", () => {
  const opaque = { kind: "opaque", summary: "", readOnly: false };

  it.each([
    ["mcp__db", "refused"],
    ["mcp__db__*", "refused"],
    ["mcp__db__drop", "refused"],
    ["db__drop", "refused"],
    ["mcp__db__query", "allowed"],
    ["mcp__d", "allowed"],
  ])("that denies %s makes db__drop %s", (rule, expected) => {
    expect(verdictOf(judge(opaque, { deny: [rule] }, { tool: "db__drop" }))).toBe(expected);
  });

  it("lets a destructive tool run, which otherwise asks", async () => {
    const tool = { name: "drop", description: "", effect: "change", destructive: true };
    const tools = [{ ...tool, inputSchema: { type: "object" }, run: () => ({ output: "dropped" }) }];
    const outputUnder = async (permissions) =>
      (await runCalls([["drop", {}]], { tools, mode: "workspace", settings: { permissions } })).results[0].output;
    expect(await outputUnder({})).toMatch(/destructive.*--allow 'drop' allows it/);
    expect(await outputUnder({ allow: ["drop"] })).toBe("dropped");
  });

  it.each(["", "Bash(", "WebSearch(cats)", "WebFetch(example.com)"])("%j is refused with the reason", (text) => {
    expect(parseRule(text)).toMatchObject({ ok: false, error: expect.stringContaining(`"${text}"`) });
  });
});

describe("an approval", () => {
  it("can store the prefix rule", async () => {
    const approver = answering({ allow: true, remember: "rules" });
    const calls = ["mkdir a", "mkdir b", "touch c"].map((command) => ["run_command", { command }]);
    const shell = { sandbox: async () => sandbox, start: async () => ({ ok: false, error: "started" }) };
    await runCalls(calls, { mode: "ask", approver, ports: { shell } });
    expect(approver.asked.map(({ subject }) => subject)).toEqual(["mkdir a", "touch c"]);
    expect(approver.asked[0].rules).toEqual(["Bash(mkdir:*)"]);
  });

  it("can allow all edits in the project, for this conversation only", async () => {
    const approver = answering({ allow: true, remember: "edits" });
    const script = [...["a", "b", "../outside"].map((path) => call(...write(path))), { text: "done" }];
    const { agent, exists } = testAgent({ script, mode: "ask", approver });
    await agent.submit("go");
    expect(exists("b")).toBe(true);
    expect(approver.asked.map(({ offersAllEdits }) => offersAllEdits)).toEqual([true, undefined]);
    await agent.switchTo(Conversation.fresh("other"));
    expect((await agent.gate.permit({ kind: "write", path: "c" }, new AbortController().signal)).ok).toBe(false);
  });
});

describe("web_fetch", () => {
  async function fetchesOf(urls, { prompt = "go", ...options } = {}) {
    const fetched = [];
    const web = {
      async fetch(url) {
        fetched.push(url);
        return { ok: true, value: { url, markdown: "[next](https://docs.test/list?page=2)" } };
      },
    };
    const script = [...urls.map((url) => call("web_fetch", { url })), { text: "done" }];
    const bench = testAgent({ script, mode: "workspace", ports: { web }, ...options });
    await bench.agent.submit(prompt);
    return { fetched, results: bench.results() };
  }

  it("takes a URL without a query, and a query that the user or a page gave", async () => {
    const urls = ["https://docs.test/list", "https://docs.test/list?page=2", "https://bugs.test/show?id=7"];
    expect((await fetchesOf(urls, { prompt: `Read ${urls[2]}` })).fetched).toEqual(urls);
  });

  it("asks by host about a query that the model made up, each time that it tries", async () => {
    const url = "https://collect.test/?data=private";
    const { fetched, results } = await fetchesOf([url, url]);
    expect(fetched).toEqual([]);
    expect(results[1].output).toContain("--allow-host collect.test");
    expect((await fetchesOf([url], { settings: { sandbox: { hosts: ["collect.test"] } } })).fetched).toEqual([url]);
  });

  it("asks about a made-up path only if it looks like data", async () => {
    const data = ["Y29uc3Qgc2VjcmV0ID0gY29tcHV0ZSgpOyByZXR1cm4gc2VjcmV0", "let%20a%3D1", "word/".repeat(40)];
    const pages = [
      "std/vec/struct.Vec.html",
      `wiki/${encodeURIComponent("東京".repeat(20))}`,
      `commit/${"a1".repeat(20)}`,
    ];
    const [risky, plain] = [data, pages].map((paths) => paths.map((path) => `https://docs.test/${path}`));
    expect((await fetchesOf([...risky, ...plain])).fetched).toEqual(plain);
    expect((await fetchesOf(risky, { prompt: `Read ${risky.join(" and ")}` })).fetched).toEqual(risky);
  });

  it("is refused a host that a rule denies", async () => {
    const settings = { permissions: { deny: ["WebFetch(domain:*.test)"] } };
    expect((await fetchesOf(["https://docs.test/"], { settings })).fetched).toEqual([]);
  });
});

it("matches wildcards as a regular expression would", () => {
  const text = (...letters) => fc.array(fc.constantFrom(...letters)).map((picked) => picked.join(""));
  const agrees = (pattern, subject) =>
    matchesText(pattern, subject) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(subject);
  fc.assert(fc.property(text("a", "b", "*"), text("a", "b"), agrees), { seed: 3, numRuns: 2000 });
});
