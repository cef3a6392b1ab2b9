import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { call, ROOT, runNode, runSource, startNode } from "./programs.js";

const example = (name) => join(ROOT, "docs/examples", `${name}.mjs`);

test("the manual's first five lines get an answer, and the program then ends by itself", async () => {
  const [, source] = /```js\n(.*?)\n```/s.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"));
  const server = await modelServer([{ text: "An answer." }]);
  expect(source.split("\n")).toHaveLength(5);
  expect(await runSource(source, { env: server.env })).toEqual({ code: 0, stdout: "An answer.\n", stderr: "" });
});

test("the scripted unit tests pass", async () => {
  const { code, stdout } = await runNode(["--test", "--test-reporter=tap", example("scripted-test")]);
  expect(stdout).toContain("# pass 2");
  expect(code).toBe(0);
});

test("the custom tool is the only one offered, and never sees input that breaks its schema", async () => {
  const server = await modelServer([
    call("order_status", { order: "soon" }),
    call("order_status", { order: 1042 }),
    { text: "It has shipped." },
  ]);
  const ran = await runNode([example("custom-tool")], { env: server.env });
  expect(ran).toEqual({ code: 0, stdout: "It has shipped.\n", stderr: "" });
  expect(server.requests[0].body.tools.map(({ name }) => name)).toEqual(["order_status"]);
  expect(server.requests[2].results).toEqual([expect.stringContaining("must be integer"), "shipped on 3 March"]);
});

test("the custom view shows calls, answers and slash commands", async () => {
  const server = await modelServer([call("list_directory"), { text: "One file." }]);
  const cwd = scratchFolder({ "a.txt": "" });
  const { code, stdout } = await runNode([example("custom-view"), "What is here?", "/cost"], { cwd, env: server.env });
  expect(stdout).toMatch(/^## What is here\?\s+- called `list_directory`\s+One file\.\s+## \/cost\s+> .*\$/s);
  expect(code).toBe(0);
});

describe("the SSE server", () => {
  async function start(script, folder = scratchFolder()) {
    const model = await modelServer(script);
    const { seen, child, ended } = startNode([example("sse-server"), folder], {
      env: { ...model.env, AGENT_TOKEN: "right" },
    });
    await vi.waitFor(() => expect(seen.stdout).toContain("\n"), 30_000);
    const { address, port } = JSON.parse(seen.stdout);
    const post = (id, body, { token = "right", signal } = {}) =>
      fetch(`http://127.0.0.1:${port}/conversations/${id}`, {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body,
        signal,
      });
    return { model, address, post, folder, seen, stop: () => child.kill() && ended };
  }

  async function answerOf(responding) {
    const frames = (await (await responding).text()).matchAll(/^data: (.*)$/gm);
    const events = [...frames].map(([, json]) => JSON.parse(json));
    expect(events.at(-1).kind).toBe("settled");
    return events.map(({ delta = "" }) => delta).join("");
  }

  const echo = ({ userText }) => ({ text: userText, deltas: 3 });

  test("listens on loopback, and lets no bad request reach the model", async () => {
    const { model, address, post } = await start(echo);
    expect(address).toBe("127.0.0.1");
    expect((await post("a", "hi", { token: "wrong" })).status).toBe(401);
    expect((await post("..%2Fa", "hi")).status).toBe(404);
    expect((await post("a", "")).status).toBe(400);
    expect(model.requests).toEqual([]);
  });

  test("keeps concurrent conversations apart, and remembers them after a restart", async () => {
    const ids = Array.from({ length: 20 }, (_, index) => `user-${index + 1}`);
    const first = await start(echo);
    expect(await Promise.all(ids.map((id) => answerOf(first.post(id, `I am ${id}`))))).toEqual(
      ids.map((id) => `I am ${id}`),
    );
    await first.stop();
    const second = await start(echo, first.folder);
    expect(await answerOf(second.post("user-1", "again"))).toBe("I am user-1\nagain");
  });

  test("drops the model's request when the client leaves, and frees the conversation", async () => {
    const { model, post, seen } = await start([{ text: "Well", stall: true }, { text: "Back." }]);
    const leave = new AbortController();
    await post("a", "hi", { signal: leave.signal });
    await vi.waitFor(() => expect(model.requests).toHaveLength(1), 30_000);
    expect((await post("a", "meanwhile")).status).toBe(409);
    leave.abort();
    await model.requests[0].closed;
    await vi.waitFor(async () => expect(await answerOf(post("a", "again"))).toBe("Back."), 30_000);
    expect(seen.stderr).toBe("");
  });
});
