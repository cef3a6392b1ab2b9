import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { startOAuthServer } from "../support/oauth-server.js";
import { scratchFolder } from "../support/scratch.js";

/** A profile with no key, whose sign-ins and models are on loopback. */
async function stage(behaviour?, script = () => ({ text: "hello" })) {
  const [oauth, model] = await Promise.all([startOAuthServer(behaviour), modelServer(script)]);
  const providers = {
    openai: { oauth: oauth.endpoints, baseUrl: `${model.url}/v1` },
    anthropic: { oauth: { ...oauth.endpoints, clientId: "mine" }, baseUrl: model.url },
    google: { baseUrl: model.url },
  };
  const profile = scratchFolder({ "settings.json": JSON.stringify({ providers }) });
  const env = { INDUSAGI_HOME: profile };

  async function login(provider, paste = (address) => address) {
    const { child, seen, ended } = startCli("indusagi", ["auth", "login", provider], { env });
    await expect.poll(() => seen.stdout + seen.stderr, { timeout: 30_000, interval: 20 }).toContain("Paste");
    child.stdin.end(`${paste(await oauth.approve(seen.stdout))}\n`);
    return ended;
  }
  const run = (line, input = "") => runCli("indusagi", line.split(" "), { env, input });
  return { oauth, model, login, run, store: join(profile, "auth.json") };
}

it.each([
  ["openai", "gpt-6.2-sol"],
  ["anthropic", "sonnet"],
])("signs in to %s, uses the token, refreshes it and signs out, printing no token", async (provider, name) => {
  const { oauth, model, login, run, store } = await stage();
  const steps = [await login(provider)];
  expect(statSync(store).mode & 0o777).toBe(0o600);
  for (const line of [`-m ${name} -p hi`, `auth refresh ${provider}`, `-m ${name} -p hi`, "auth status"]) {
    steps.push(await run(line));
  }
  expect(steps.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  expect(steps.at(-1).stdout).toMatch(new RegExp(`^${provider}: valid for ~\\d+ min, refreshable\n$`));
  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(
    oauth.accessTokens.map((token) => `Bearer ${token}`),
  );
  expect(JSON.stringify(steps)).not.toMatch(/(access|refresh)-[\da-f]{8}/);

  await run(`auth logout ${provider}`);
  expect(await run(`-m ${name} -p hi`)).toMatchObject({ code: 1, stderr: expect.stringContaining("auth login") });
});

it("runs that find one token expired refresh it once between them", async () => {
  const { oauth, login, run } = await stage({ reply: { expires_in: 0 } });
  await login("openai");
  oauth.behaviour.reply = {};
  const runs = await Promise.all([1, 2, 3].map(() => run("-m gpt-6.2-sol -p hi")));
  expect(runs.map(({ stdout }) => stdout)).toEqual(["hello\n", "hello\n", "hello\n"]);
  expect(oauth.tokenRequests).toHaveLength(2);
});

it("redeems no code whose state is another sign-in's", async () => {
  const { oauth, login } = await stage();
  const ended = await login("openai", (address) => address.replace("state=", "state=x"));
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("state") });
  expect(oauth.tokenRequests).toEqual([]);
});

it("a piped key makes its own provider usable, and no other", async () => {
  const { model, run } = await stage();
  expect((await run("auth login google", "dummy-google-key\r\n")).code).toBe(0);
  const { stdout } = await run("models");
  expect([...new Set(stdout.match(/^[\w-]+(?=\/\S+ +usable)/gm))]).toEqual(["google"]);
  expect((await run("-p hi")).stdout).toBe("hello\n");
  expect((await run("-m sonnet -p hi")).code).toBe(1);
  expect(model.requests).toMatchObject([{ protocol: "gemini", headers: { "x-goog-api-key": "dummy-google-key" } }]);
});

it("leaves a damaged store alone, and names it", async () => {
  const { run, store } = await stage();
  writeFileSync(store, "{broken");
  for (const line of ["auth login google", "-p hi"]) {
    expect(await run(line, "dummy-key\n")).toMatchObject({ code: 1, stderr: expect.stringContaining("auth.json") });
  }
  expect(readFileSync(store, "utf8")).toBe("{broken");
});

it.each([
  ["auth", 2],
  ["auth help", 0],
  ["auth --help", 0],
  ["auth -h", 0],
  ["auth status", 0],
  ["auth nonsense", 2],
  ["auth login", 2],
  ["auth refresh openai", 1],
])("`%s` exits with %i", async (line, code) => {
  expect((await runCli("indusagi", line.split(" "))).code).toBe(code);
});
