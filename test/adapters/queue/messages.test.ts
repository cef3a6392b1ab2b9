import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createModelDirectory } from "../../../src/adapters/models/directory.js";
import { scriptedModel } from "../../../src/adapters/models/scripted/scripted-model.js";
import { parseAddress, secretsIn } from "../../../src/adapters/queue/address.js";
import { ANSWERS, decode, JOB, TO_LEAD } from "../../../src/adapters/queue/messages.js";
import { RemoteApprovals } from "../../../src/adapters/queue/remote-approvals.js";
import { modelName } from "../../../src/domain/conversation/usage.js";
import { SecretMask } from "../../../src/domain/permissions/secret-mask.js";
import { workerModelOpener } from "../../../src/domain/team/teammate/worker-policy.js";

const SAMPLE = JSON.parse(readFileSync(new URL("samples/order-v1.json", import.meta.url), "utf8"));
const read = (shape, value) => decode(shape, JSON.stringify(value));

describe("an order", () => {
  test("of the first format is read whole", () => {
    expect(read(JOB, SAMPLE)).toEqual(SAMPLE);
  });

  test.each([
    { team: ".." },
    { team: "a:b" },
    { id: "a/b" },
    { id: "" },
    { folder: "a/../.." },
    { folder: "/etc" },
    { include: ["../secret"] },
    { task: "../x" },
    { tree: "--all" },
    { mode: "root" },
    { sandbox: { network: true } },
  ])("is refused with %o", (change) => {
    expect(read(JOB, { ...SAMPLE, ...change })).toBeUndefined();
  });

  test("can't pass an agent's other options as limits", () => {
    expect(read(JOB, { ...SAMPLE, limits: { mode: "full", maxTokens: 9 } }).limits).toEqual({ maxTokens: 9 });
  });

  test("may name any model of the catalog", () => {
    const models = createModelDirectory({ env: {} });
    const open = workerModelOpener({ models, ownModel: scriptedModel([]), scriptProvider: "scripted", workspace: {} });
    const names = [...models.cards().map(modelName), "ollama/hf.co/user/model:Q4_K_M"];
    expect(names.filter((name) => !open(name).ok)).toEqual([]);
  });
});

describe("a message", () => {
  const usage = { inputTokens: 1, outputTokens: 1 };
  test.each([
    [
      "refunds the budget",
      { type: "call", id: "a", call: { method: "settle", reservation: "r", spent: { usage, cost: -1 } } },
    ],
    ["poses as the lead's own question", { type: "event", event: { kind: "approval_settled", id: "a", allow: true } }],
    ["has text that isn't text", { type: "event", event: { kind: "text_delta", delta: {} } }],
  ])("is dropped if it %s", (_, message) => {
    expect(read(TO_LEAD, { token: "t:1", ...message })).toBeUndefined();
  });

  test("can't add to a worker's allow list", () => {
    expect(read(ANSWERS.ask, { allow: true, always: true, remember: "rules" })).toEqual({ allow: true });
    const rules = { allow: ["Bash"], deny: ["Edit"] };
    expect(read(JOB, { ...SAMPLE, rules }).rules).toEqual({ deny: ["Edit"] });
  });

  test.each([[{ rules: ["Bash(make:*)"] }, "rules", { rules: ["Bash(make:*)", "Bash(rm:*)"] }]])(
    "carries the offer %j, and the lead remembers that it was taken",
    async (offer, remember, beyond) => {
      const entries = [];
      const approvals = new RemoteApprovals({
        entries: async () => entries,
        add: async (entry) => entries.push(entry),
      });
      const asked = [];
      const user = { ask: async ({ subject }) => asked.push(subject) && { allow: true, remember } };
      for (const [subject, fields] of Object.entries({ first: offer, like: offer, beyond })) {
        const request = { asker: "api", action: "run", subject, folder: "/p", reason: "", ...fields };
        const { call } = read(TO_LEAD, { type: "call", token: "t:1", id: "a", call: { method: "ask", request } });
        expect(await approvals.ask(user, call.request)).toEqual({ allow: true });
      }
      expect(asked).toEqual(["first", "beyond"]);
    },
  );

  test.each([
    ["/copy-2/app/web", "/copy-2/app/a.txt", true],
    ["/copy-2/app/web", "/copy-2/app/web/a.txt", false],
    ["/copy-2/app/web", "/copy-1/app/a.txt", false],
    ["/copy-2/app", "/copy-2/a.txt", false],
  ])("from the folder %s about %s is covered by the project's a.txt: %s", async (folder, subject, allow) => {
    const approvals = new RemoteApprovals({ entries: async () => ["write: a.txt"] });
    const request = { asker: "api", action: "write", subject, folder, reason: "" };
    expect(await approvals.ask({ ask: async () => ({ allow: false }) }, request, undefined, "web")).toEqual({ allow });
  });

  test("carries the offer of all edits, which the lead's gate remembers", () => {
    const request = { asker: "api", action: "write", subject: "a", folder: "/p", reason: "", offersAllEdits: true };
    const { call } = read(TO_LEAD, { type: "call", token: "t:1", id: "a", call: { method: "ask", request } });
    expect(call.request).toEqual(request);
  });
});

describe("an address", () => {
  test("gives the host, database and user, and a label without them", () => {
    expect(parseAddress("rediss://me:p%40ss@[::1]:7000/2").value).toEqual({
      ...{ label: "rediss://[::1]:7000/2", host: "::1", port: 7000, db: 2 },
      ...{ secure: true, username: "me", password: "p@ss" },
    });
  });

  test.each(["host:7000", "redis://", "redis://:se#cret@host", "redis://:%zz@host", "redis://host?password=secret"])(
    "%s is refused without being quoted",
    (url) => expect(parseAddress(url).error).toMatch(/^the queue's URL must be redis:\/\/\[\[user\]/),
  );

  test("with any password is read back and masked", () => {
    const property = fc.property(fc.string({ unit: "grapheme", minLength: 1 }), (password) => {
      const url = `redis://:${encodeURIComponent(password)}@queue.test`;
      expect(parseAddress(url).value).toMatchObject({ password, label: "redis://queue.test" });
      expect(new SecretMask(secretsIn(url)).apply(`at ${url}`)).not.toContain("@queue");
    });
    fc.assert(property, { seed: 1 });
  });
});
