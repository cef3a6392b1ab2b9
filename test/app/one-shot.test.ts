import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { call } from "../support/agent.js";
import { DIST, modelServer, runCli } from "../support/cli.js";
import { runHere, scripted } from "../support/in-process.js";
import { scratchFolder } from "../support/scratch.js";

const WORK = [{ thinking: "let me look", text: "Looking.", ...call("list_directory") }, { text: "It is empty." }];
const stored = (home) => readdirSync(join(home, ".indusagi/sessions"));

describe("a one-shot run", () => {
  it("of indusagi streams all the text, stays quiet on stderr, and is saved", async () => {
    const { code, stdout, stderr, home } = await runHere([...scripted(WORK), "-p", "what is here?"]);
    expect([code, stdout, stderr, stored(home).length]).toEqual([0, "Looking.\nIt is empty.\n", "", 1]);
  });

  it("of agent prints only the answer, with the activity on stderr, and isn't saved", async () => {
    const { stdout, stderr, home } = await runHere([...scripted(WORK), "what is here?"], { command: "agent" });
    expect([stdout, stored(home), readdirSync(home)]).toEqual(["It is empty.\n", [], [".indusagi"]]);
    expect(stderr).toMatch(
      /^thinking: let me look\n> list_directory\n {2}\[empty folder\]\nusage: .* tokens in, .* out, \$0.00, 1 tool call\n$/,
    );
  });

  it("keeps the model's escapes from acting on a terminal, and leaves them in a pipe", async () => {
    const argv = [...scripted([{ text: "a\x1b]0;title\x07b" }]), "hi"];
    expect((await runHere(argv, { attended: true })).stdout).toBe("ab\n");
    expect((await runHere(argv)).stdout).toBe("a\x1b]0;title\x07b\n");
  });

  it("asks for approval at a terminal, where only an exact yes allows", async () => {
    const writes = ["a", "b"].map((path) => call("write_file", { path, content: "new line" }));
    const argv = ["--permissions", "ask", ...scripted([...writes, { text: "ok" }]), "hi"];
    const { cwd, stderr } = await runHere(argv, { attended: true, lines: ["yes", "yes, but later"] });
    expect([readdirSync(cwd), stderr]).toEqual([
      ["a"],
      expect.stringMatching(/\+new line.*refused this: yes, but later/s),
    ]);
  });

  it("fails when it reaches a limit, and can be resumed", async () => {
    const server = await modelServer(({ step }) => ({
      ...(step < 2 ? call("list_directory") : { text: "done" }),
      usage: { inputTokens: 500_000 },
    }));
    const first = await runHere(["--max-cost", "1.5", "go"], { env: server.env });
    expect([first.code, first.stderr]).toEqual([
      1,
      expect.stringMatching(/^run failed: the cost cap was reached \(\$2.00 spent of \$1.50\)/),
    ]);
    expect(await runHere(["-c"], { env: server.env, cwd: first.cwd, home: first.home })).toMatchObject({
      code: 0,
      stdout: "done\n",
    });
    expect(await runHere(["--max-iterations", "1", "go"], { env: server.env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("limit of 1"),
    });
  });

  it("tells the user, once, of what was refused for want of anyone to ask", async () => {
    const writes = ["a", "b"].map((path) => call("write_file", { path, content: "" }));
    const { stderr } = await runHere(["--permissions", "ask", ...scripted([...writes, { text: "done" }]), "go"]);
    expect(stderr).toMatch(/^Refused: "write .*nobody to ask. --permissions workspace allows it.\n$/);
  });

  it("says which call each result belongs to, when calls run together", async () => {
    const calls = ["a", "b"].map((path) => ({ name: "read_file", input: { path } }));
    const cwd = scratchFolder({ a: "first", b: "second" });
    const { stderr } = await runHere([...scripted([{ calls }, { text: "ok" }]), "go"], { command: "agent", cwd });
    expect(stderr).toContain("read_file a\n  1|first\n");
    expect(stderr).toContain("read_file b\n  1|second\n");
  });

  it("refuses a malformed --queue before it spends anything", async () => {
    const server = await modelServer([{ text: "hi" }]);
    const ended = await runHere(["--queue", "localhost", "go"], { command: "agent", env: server.env });
    expect(ended).toMatchObject({ code: 2, stderr: expect.stringMatching(/^the queue's URL must be redis:/) });
    expect(server.requests).toEqual([]);
  });

  it("loses no output when a program exits as soon as run() returns", () => {
    const library = JSON.stringify(pathToFileURL(join(DIST, "lib/app/index.js")));
    const argv = JSON.stringify([...scripted([{ text: "the answer" }]), "go"]);
    const program = `import { run } from ${library}; process.exit(await run(${argv}));`;
    const options = { cwd: scratchFolder(), input: "", encoding: "utf8" };
    expect(execFileSync(process.execPath, ["--input-type=module", "-e", program], options)).toBe("the answer\n");
  });

  it("runs a skill by name", async () => {
    const server = await modelServer([{ text: "ok" }]);
    const cwd = scratchFolder({ ".agents/skills/ship/SKILL.md": "---\ndescription: Ships\n---\nShip to $ARGUMENTS." });
    await runHere(["/ship prod"], { cwd, env: server.env });
    expect(server.requests[0].userText).toContain("Ship to prod.");
  });

  it("names the mistake in a script", async () => {
    expect(await runHere([...scripted([{ txet: "hi" }]), "go"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("txet"),
    });
  });
});

describe("--output-schema", () => {
  const schema =
    '\ufeff// размер\r\n{"type": "object", "required": ["размер"], "properties": {"размер": {"type": "integer"}},}\r\n';
  const withSchema = (replies, text = schema) =>
    runHere(["--output-schema", "s.json", ...scripted(replies), "go"], { cwd: scratchFolder({ "s.json": text }) });

  it("sends an invalid answer back, and prints only the one that passes", async () => {
    const replies = [
      { text: "Sure!" },
      { text: '{"размер": "x"}' },
      { text: '```json\n{"размер": 12345678901234567890}\n```' },
    ];
    expect(await withSchema(replies)).toMatchObject({ code: 0, stdout: '{"размер": 12345678901234567890}\n' });
  });

  it("fails after a few tries, with ajv's errors and nothing on stdout", async () => {
    expect(await withSchema(Array(9).fill({ text: "{}" }))).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/4 tries.*размер/s),
    });
  });

  it("sends back an answer in the wrong format, and ignores a format that it doesn't know", async () => {
    const dated = JSON.stringify({ properties: { due: { format: "date" }, sku: { format: "our-own" } } });
    const good = '{"due":"2027-02-28","sku":"a"}';
    const replies = [{ text: '{"due":"2027-02-30"}' }, { text: good }];
    const args = ["--output-schema", "s.json", ...scripted(replies), "go"];
    const ended = await runCli("indusagi", args, { cwd: scratchFolder({ "s.json": dated }) });
    expect(ended).toMatchObject({ code: 0, stdout: `${good}\n`, stderr: "" });
  });

  it.each(["{", '{"type": "nonsense"}'])("refuses the schema %s before any request", async (text) => {
    expect(await withSchema([], text)).toMatchObject({ code: 2, stderr: expect.stringContaining("s.json") });
  });
});

describe("stored conversations", () => {
  it("are pointed to when --resume names none", async () => {
    expect(await runHere([...scripted([]), "--resume", "nope", "go"])).toMatchObject({
      code: 1,
      stderr: 'run failed: no conversation has the id "nope". `indusagi sessions --all` lists them.\n',
    });
  });

  it("are continued, resumed by id, listed and exported", async () => {
    const replies = scripted([
      { text: "one", ...call("list_directory") },
      { text: "two" },
      { text: "three" },
      { text: "four" },
    ]);
    const { cwd, home } = await runHere([...replies, "the ``` first prompt"]);
    const again = (...argv) => runHere(argv, { cwd, home });
    expect(await again("-c", "second")).toMatchObject({
      stdout: "three\n",
      stderr: expect.stringMatching(/^Resumed .*4 messages, \d+ KB, last used .* ago/),
    });
    const [id] = (await again("sessions")).stdout.split(" ");
    expect((await again("--resume", id, "third")).stdout).toBe("four\n");
    expect((await again("sessions", "export")).stdout).toMatch(
      /^# the ``` first prompt\n.*\*\*Call\*\* `list_directory`.*## Assistant\n\nfour\n$/s,
    );
    expect((await runHere(["sessions"], { home })).stdout).toContain("No conversations in this folder");
    expect(await again("--resume", "nope", "x")).toMatchObject({ code: 1, stderr: expect.stringContaining("nope") });
  });

  it("keep each request an extension of the last, over 50 steps and a resume", async () => {
    const server = await modelServer(({ step }) => ({
      thinking: "t",
      ...(step % 26 < 25 ? call("list_directory") : { text: "done" }),
    }));
    const { cwd, home } = await runHere(["go"], { env: server.env });
    await runHere(["-c", "again"], { env: server.env, cwd, home });
    const prompts = server.requests.map(({ body: { tools, system, messages } }) =>
      JSON.stringify([tools, system, messages], (key, value) => (key === "cache_control" ? undefined : value)).slice(
        0,
        -2,
      ),
    );
    expect([prompts.length, server.refusals]).toEqual([52, []]);
    expect(prompts.filter((prompt, index) => !prompt.startsWith(prompts[index - 1] ?? ""))).toEqual([]);
  });
});

describe("doctor and models", () => {
  it("report credentials by name only, and which models they make usable", async () => {
    const env = { OPENAI_API_KEY: "sk-dummy-0123456789abcdef" };
    const { stdout } = await runHere(["doctor"], { env });
    expect(stdout).toMatch(
      /settings.json: missing.*openai: OPENAI_API_KEY.*Permissions +workspace\n.*Sandbox +\S.*git version/s,
    );
    expect(stdout).not.toContain(env.OPENAI_API_KEY);
    expect((await runHere(["models"], { env })).stdout).toMatch(
      /claude-sonnet-5-6 +not set up.*openai\/gpt-4o +usable/s,
    );
  });
});
