import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ApprovalQueue } from "../../../src/domain/permissions/approval-queue.js";
import { decide } from "../../../src/domain/permissions/policy.js";
import { MASK, SecretMask } from "../../../src/domain/permissions/secret-mask.js";
import { answering, runCalls } from "../../support/agent.js";
import { scratchFolder } from "../../support/scratch.js";

const KEY = "sk-dummy-0123456789abcdef";
const write = (path) => ["write_file", { path, content: "x" }];
const command = (text) => ["run_command", { command: text }];

describe("the policy", () => {
  const boundary = {
    writable: ["/p"],
    readable: ["/h/.indusagi/spill"],
    hidden: ["/h/.ssh", "/h/.indusagi"],
    network: true,
  };
  const sandbox = { backend: "bubblewrap", canBlockNetwork: true };
  const verdict = (access, at) => {
    const ruling = decide(access, { boundary, sandbox, path: access.path ?? "/p", ...at });
    return ruling.refusal ? "no" : ruling.question ? "ask" : "yes";
  };

  it.each([
    [{ kind: "read", path: "/etc/hosts" }, "yes yes yes yes"],
    [{ kind: "read", path: "/h/.ssh/id" }, "ask ask ask yes"],
    [{ kind: "read", path: "/h/.sshx" }, "yes yes yes yes"],
    [{ kind: "read", path: "/proc/1/environ" }, "ask ask ask yes"],
    [{ kind: "read", path: "/h/.indusagi/spill/1" }, "yes yes yes yes"],
    [{ kind: "write", path: "/p/a" }, "no ask yes yes"],
    [{ kind: "write", path: "/p2/a" }, "no ask ask yes"],
    [{ kind: "write", path: "/p/.git/hooks/pre-commit" }, "no ask ask yes"],
    [{ kind: "write", path: "/p/.indusagi/settings.json" }, "no ask ask yes"],
    [{ kind: "write", path: "/p/.github/ci.yml" }, "no ask yes yes"],
    [{ kind: "command", command: "ls" }, "yes ask yes yes"],
    [{ kind: "command", command: "ls", unsandboxed: true }, "no ask ask yes"],
    [{ kind: "network", url: "u" }, "yes yes yes yes"],
    [{ kind: "network", url: "u", isPrivate: true }, "ask ask ask yes"],
    [{ kind: "opaque", readOnly: true }, "yes ask yes yes"],
    [{ kind: "opaque", readOnly: false }, "no ask yes yes"],
  ])("judges %j as: %s", (access, expected) => {
    expect(["read-only", "ask", "workspace", "full"].map((mode) => verdict(access, { mode })).join(" ")).toBe(expected);
  });

  it("never lets a command run silently where the sandbox can't hold it", () => {
    const run = { kind: "command", command: "ls" };
    const offline = {
      boundary: { ...boundary, network: false },
      sandbox: { backend: "landlock", canBlockNetwork: false },
    };
    for (const mode of ["read-only", "workspace"]) {
      expect([verdict(run, { mode, sandbox: { backend: "none" } }), verdict(run, { mode, ...offline })]).toEqual([
        "ask",
        "ask",
      ]);
    }
  });

  it("gives a read-only command nothing to write", () => {
    const { confinement } = decide(
      { kind: "command", command: "ls" },
      { mode: "read-only", boundary, sandbox, path: "/p" },
    );
    expect([confinement.writable, confinement.readable.includes("/p")]).toEqual([[], true]);
  });
});

describe("the gate", () => {
  it("refuses at once with nobody to ask, and names the flag", async () => {
    const { results, exists } = await runCalls([write("a")], { mode: "ask" });
    expect([results[0].output, exists("a")]).toEqual([expect.stringContaining("--permissions workspace"), false]);
  });

  it("shows the diff, and gives the model the user's reason", async () => {
    const approver = answering({ allow: false, reason: "not that file" });
    const { results, eventsOf } = await runCalls([write("a")], { mode: "ask", approver });
    expect(approver.asked[0]).toMatchObject({
      asker: "lead",
      action: "write",
      hunks: [{ lines: expect.arrayContaining(["+x"]) }],
    });
    expect(results[0].output).toBe("The user refused this: not that file");
    expect(eventsOf("tool_finished")[0].outcome.detail).toEqual({ kind: "denied" });
  });

  it("always allows only the exact command, never a chain that begins with it", async () => {
    const approver = answering({ allow: true, always: true });
    const chains = ["touch f; touch m", "touch f $(touch m)", "touch f > m"];
    const { exists } = await runCalls(["touch f", "touch f", ...chains].map(command), {
      mode: "ask",
      approver,
      files: { f: "" },
    });
    expect(approver.asked.map(({ subject }) => subject)).toEqual(["touch f", ...chains]);
    expect(exists("m")).toBe(false);
  });

  it("judges and shows the real path behind a link, dangling or not", async () => {
    const [folder, outside] = [scratchFolder(), scratchFolder()];
    symlinkSync(outside, join(folder, "door"));
    symlinkSync(join(outside, "new"), join(folder, "dangling"));
    const approver = answering();
    await runCalls([write("door/n"), write("dangling")], { folder, mode: "workspace", approver });
    expect(approver.asked.map(({ subject }) => subject)).toEqual([join(outside, "n"), join(outside, "new")]);
    expect(existsSync(join(outside, "n"))).toBe(false);
  });

  it("refuses a path that was relinked during the question", async () => {
    const [folder, outside] = [scratchFolder({ "d/keep": "" }), scratchFolder()];
    async function ask() {
      rmSync(join(folder, "d"), { recursive: true });
      symlinkSync(outside, join(folder, "d"));
      return { allow: true };
    }
    const { results } = await runCalls([write("d/n")], { folder, mode: "ask", approver: { ask } });
    expect([results[0].isError, existsSync(join(outside, "n"))]).toEqual([true, false]);
  });

  it("keeps credential stores out of reads and searches, in a project that holds them", async () => {
    const home = scratchFolder({ ".ssh/id": "needle secret", notes: "needle" });
    const calls = [
      ["read_file", { path: "~/.ssh/id" }],
      ["search_files", { content_pattern: "needle" }],
    ];
    const { results } = await runCalls(calls, { folder: home, env: { HOME: home }, mode: "workspace" });
    expect(results.map(({ output }) => output)).toEqual([
      expect.stringContaining("may hold credentials"),
      "notes:1:needle",
    ]);
  });

  it("doesn't follow a rules file that links out of the project", async () => {
    const folder = scratchFolder();
    symlinkSync(join(scratchFolder({ id: "private text" }), "id"), join(folder, "AGENTS.md"));
    const { requests } = await runCalls([], { folder });
    expect(requests[0].system).not.toContain("private text");
  });
});

describe("the approval queue", () => {
  it("puts one question at a time, and settles them all on abort", async () => {
    const events = [];
    const queue = new ApprovalQueue((event) => void events.push(event));
    queue.attend(true);
    const stopper = new AbortController();
    const answers = ["ana", "bo", "cy"].map((asker) => queue.ask({ asker }, stopper.signal));
    await new Promise(setImmediate);
    expect(events.map(({ request }) => request.asker)).toEqual(["ana"]);
    expect([queue.answer("other", { allow: true }), queue.answer(events[0].id, { allow: true })]).toEqual([
      false,
      true,
    ]);
    await answers[0];
    stopper.abort();
    expect((await Promise.all(answers)).map(({ allow }) => allow)).toEqual([true, false, false]);
  });
});

describe("provider secrets", () => {
  const env = { ANTHROPIC_API_KEY: KEY, AWS_SESSION_TOKEN: "short", AWS_PROFILE: "work" };

  it("reach no command, unless they are passed on purpose", async () => {
    const { results } = await runCalls([command("printenv")], { env });
    expect(results[0].output).not.toMatch(/ANTHROPIC_API_KEY|AWS_SESSION_TOKEN/);
    expect(results[0].output).toContain("AWS_PROFILE=work");
    const passed = await runCalls([command("printenv ANTHROPIC_API_KEY")], {
      env,
      settings: { sandbox: { passEnv: ["ANTHROPIC_API_KEY"] } },
    });
    expect(passed.results[0].output).toBe(`${MASK}\n[exit code 0]`);
  });

  it("are masked in results and diffs, and the mask is never written over one", async () => {
    const { events, requests, results, folder } = await runCalls(
      [
        ["read_file", { path: ".env" }],
        ["edit_file", { path: ".env", old_text: "B=1", new_text: "B=2" }],
        ["write_file", { path: ".env", content: `C=${MASK}\n` }],
        command(`echo 'A=${MASK}' > .env`),
      ],
      { env, files: { ".env": `A=${KEY}\nB=1\n` } },
    );
    expect(JSON.stringify([events, requests])).not.toContain(KEY);
    expect(results.map(({ isError }) => isError)).toEqual([false, false, true, true]);
    expect(readFileSync(join(folder, ".env"), "utf8")).toBe(`A=${KEY}\nB=2\n`);
  });

  it("are masked however a stream splits them", () => {
    const holds = (parts, size) => {
      const text = parts.join("");
      const mask = new SecretMask([KEY]);
      const stream = mask.stream();
      const pieces = text.match(new RegExp(`.{1,${size}}`, "g")) ?? [];
      expect(pieces.map(stream.push).join("") + stream.flush()).toBe(mask.apply(text));
    };
    fc.assert(
      fc.property(fc.array(fc.constantFrom(KEY, KEY.slice(0, 9), "s", "x")), fc.integer({ min: 1, max: 40 }), holds),
      { seed: 5 },
    );
  });
});
