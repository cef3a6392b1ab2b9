import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { MASK, SecretMask } from "../../../src/domain/permissions/secret-mask.js";
import { runCalls } from "../../support/agent.js";

// Built from parts, so that no scanner takes this file for a leak.
const RANDOM = "q7Zk2Lm9Xw4Tb8Rn3Vc6Hy1Jd5Fg0PsUe2Ai";
const TOKEN = `ghp_${RANDOM}`;
const KEY = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const KEY_LINES = KEY.trim().split("\n").slice(1, -1);
const ENV_FILE = 'PORT=3000\nDB_PASSWORD=postgres\napi_secret="tr0ub4dor &3"\nURL=mysql://app:hunter@db/app\n';

const command = (text) => ["run_command", { command: text }];
const edit = (path, old_text, new_text, more = {}) => ["edit_file", { path, old_text, new_text, ...more }];

describe("text that labels or shapes a secret", () => {
  const cases = [
    ["PGPASSWORD=postgres\nUSER=postgres\n", `PGPASSWORD=${MASK}\nUSER=postgres\n`],
    ['declare -x NPM_TOKEN="a b"\n', `declare -x NPM_TOKEN="${MASK}"\n`],
    ["+DATABASE_URL=postgres://app:secret@db/app\n", `+DATABASE_URL=postgres://app:${MASK}@db/app\n`],
    ["  password: Hj7kQ2mZx9Lp4Wv8\n", `  password: ${MASK}\n`],
    ['db_password = "9gHAQMfptcPbJDWPFqhoVF"\n', `db_password = "${MASK}"\n`],
    ['{"api_key":"PRaNtlBSRKWZyzTtjjKjFqVIrXo3yt"}\n', `{"api_key":"${MASK}"}\n`],
    ["  password: x7&Kp2!mQz\n", `  password: ${MASK}\n`],
    ["SECRET_KEY = 'k#2v(p$8w=zq^r7!m@x4&t_b9)n'\n", `SECRET_KEY = '${MASK}'\n`],
    [`extraheader = AUTHORIZATION: basic ${RANDOM}\n`, `extraheader = AUTHORIZATION: basic ${MASK}\n`],
    [`remote: ${TOKEN}.\n`, `remote: ${MASK}.\n`],
    [`{"SessionToken": "${RANDOM}"}\n`, `{"SessionToken": "${MASK}"}\n`],
    [`> Authorization: Bearer ${RANDOM}\n`, `> Authorization: Bearer ${MASK}\n`],
    [`  - name: API_TOKEN\r\n    value: "${RANDOM}"\r\n`, `  - name: API_TOKEN\r\n    value: "${MASK}"\r\n`],
    [`7|- name: DB_PASSWORD\n8|  value: ${RANDOM}\n`, `7|- name: DB_PASSWORD\n8|  value: ${MASK}\n`],
    [`{"Name":"API_TOKEN","Value":"${RANDOM}"}\n`, `{"Name":"API_TOKEN","Value":"${MASK}"}\n`],
    [KEY, KEY_LINES.reduce((text, line) => text.replace(line, MASK), KEY)],
    [
      `${JSON.stringify(KEY)}\n`,
      `${JSON.stringify(KEY_LINES.reduce((text, line) => text.replace(line, MASK), KEY))}\n`,
    ],
  ];

  it.each(cases)("is masked, once: case %#", (text, masked) => {
    expect([new SecretMask().apply(text), new SecretMask().apply(masked)]).toEqual([masked, masked]);
  });

  it("is masked however a stream splits it", () => {
    const holds = (chosen, size) => {
      const stream = new SecretMask().stream();
      const text = chosen.map(([raw]) => raw).join("");
      const pieces = text.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
      expect(pieces.map(stream.push).join("") + stream.flush()).toBe(chosen.map(([, masked]) => masked).join(""));
    };
    fc.assert(fc.property(fc.array(fc.constantFrom(...cases)), fc.integer({ min: 1, max: 90 }), holds), { seed: 3 });
  });

  it.each([
    "const token = await readToken(secretPath);",
    '    SECRET_KEY="test",',
    'password = options.dbPassword2\npassword: "{{db_pw1x}}"\npassword: "wrongPassword1"\nsecret = base64Secret\n',
    "config.PrivateKey = testRSA2048PrivateKey",
    "API_TOKEN=$(cat token)\nAPI_KEY=your-key-here\nTOKEN_TTL=3600\nPWD=/work\nUSE_TOKEN=true",
    `"integrity": "sha512-${RANDOM}${RANDOM}=="`,
    `- name: API_TOKEN\n- name: BUILD_ID\n  value: ${RANDOM}`,
    `[{"name":"API_TOKEN"},{"name":"BUILD_ID","value":"${RANDOM}"}]`,
    'engine("postgresql://scott:tiger@localhost/test")',
    `ghp_${"x".repeat(36)}`,
    'pem.startsWith("-----BEGIN PRIVATE KEY-----")\n  ? parsePkcs8(pem)',
  ])("leaves %j alone", (text) => {
    expect(new SecretMask().apply(text)).toBe(text);
  });

  it("doesn't hold back an ordinary line that has no end yet", () => {
    expect(new SecretMask().stream().push("Listening on port 3000")).toBe("Listening on port 3000");
  });
});

describe("an agent", () => {
  it.each([
    ["DB_PASSWORD", "my-Db-9xQ2mL7p"],
    ["GPG_PASSPHRASE", "my long pass phrase"],
    ["SSHPASS", "Ss7hP2x9Lk"],
    ["REDISCLI_AUTH", "Rd7sPq29xK"],
    ["DOCKER_AUTH_CONFIG", "dXNlcjpEazhzUDJ4OUxx", (secret) => `{"auths":{"r.test":{"auth":"${secret}"}}}`],
  ])("doesn't see the secret in %s", async (name, secret, wrap = String) => {
    const { results } = await runCalls([command("env")], { env: { [name]: wrap(secret) } });
    expect(results[0].output).toContain(`${name}=`);
    expect(results[0].output).not.toContain(secret);
  });

  it("sees the environment's names but not its secrets, which programs still get", async () => {
    const env = { GITHUB_TOKEN: "plain-9-value", PGPASSWORD: "postgres", DATABASE_URL: "pg://app:p%40ss-w0rd@db/x" };
    const calls = ["env", "echo $PGPASSWORD $GITHUB_TOKEN", "echo postgres p@ss-w0rd", "printenv PGPASSWORD > out"];
    const { results, read } = await runCalls(calls.map(command), { env });
    for (const line of [`GITHUB_TOKEN=${MASK}`, `PGPASSWORD=${MASK}`, `DATABASE_URL=pg://app:${MASK}@db/x`]) {
      expect(results[0].output).toContain(line);
    }
    expect(results[1].output).toContain(`${MASK} ${MASK}`);
    expect(results[2].output).toContain(`postgres ${MASK}`);
    expect(read("out")).toBe("postgres\n");
  });

  it.each([
    ["read_file", { path: "a/b/.env.local" }],
    ["search_files", { content_pattern: "=" }],
    command("cat a/*/.env*"),
    command("grep -rn = ."),
    command("cd a/b && source .env.local; echo $DB_PASSWORD $api_secret $URL"),
    edit("a/b/.env.local", "PORT=3000", "PORT=1"),
    edit("a/b/.env.local", "DB_PASSWORD=wrong\napi_secret", "x"),
  ])("learns no secret of a .env file through %s %j", async (name, input) => {
    const { events, requests } = await runCalls([[name, input]], { files: { "a/b/.env.local": ENV_FILE } });
    expect(JSON.stringify(events)).toContain(MASK);
    expect(JSON.stringify([events, requests])).not.toMatch(/postgres|tr0ub4dor|hunter/);
  });

  it("masks the values of a .env file that appears later", async () => {
    const make = "mkdir new; cd new; echo MY_SECRET=pw$((1234 * 5678))x > .env; . ./.env; echo is $MY_SECRET";
    expect((await runCalls([command(make)])).results[0].output).toContain(`is ${MASK}`);
  });

  it("sees no part of a private key without its header", async () => {
    const parts = [
      ["read_file", { path: "k.pem", offset: 3 }],
      ["search_files", { content_pattern: "^[^-]" }],
      command("tail -n 3 k.pem"),
    ];
    for (const part of parts) {
      const [{ output }] = (await runCalls([part], { files: { "k.pem": KEY } })).results;
      expect(output).toContain(MASK);
      for (const line of KEY_LINES) expect(output).not.toContain(line);
    }
  });
});

describe("a change to a file that holds secrets", () => {
  const shown = `PORT=3000\nDB_PASSWORD=${MASK}\napi_secret="${MASK}"\nURL=mysql://app:${MASK}@db/app\n`;
  const patch = (body) => ["apply_patch", { input: `*** Begin Patch\n*** Update File: .env\n${body}\n*** End Patch` }];

  it.each([
    [edit(".env", `${MASK}@db/app\n`, `${MASK}@db/app\nNEW=1\n`), `${ENV_FILE}NEW=1\n`],
    [edit(".env", `${MASK}@db`, `${MASK}@other`), ENV_FILE.replace("@db", "@other")],
    [edit(".env", `DB_PASSWORD=${MASK}`, "DB_PASSWORD=new"), ENV_FILE.replace("postgres", "new")],
    [edit(".env", "3", "4", { replace_all: true }), ENV_FILE.replace("3000", "4000")],
    [edit(".env", "PASSWORD=[masked", "PASSWORD=[x"), ENV_FILE],
    [["write_file", { path: ".env", content: `NEW=1\n${shown}` }], `NEW=1\n${ENV_FILE}`],
    [patch(`@@\n DB_PASSWORD=${MASK}\n+NEW=1`), ENV_FILE.replace("api_", "NEW=1\napi_")],
    [command("echo NEW=1 >> .env"), `${ENV_FILE}NEW=1\n`],
  ])("keeps them: %j", async (call, expected) => {
    const { read } = await runCalls([["read_file", { path: ".env" }], call], { files: { ".env": ENV_FILE } });
    expect(read(".env")).toBe(expected);
  });

  it("keeps them when the file moves, and keeps a key's lines in order", async () => {
    const maskedKey = new SecretMask().apply(KEY);
    const calls = [patch("*** Move to: prod.env"), edit("k.pem", maskedKey, `# note\n${maskedKey}`)];
    const { read } = await runCalls(calls, { files: { ".env": ENV_FILE, "k.pem": KEY } });
    expect([read("prod.env"), read("k.pem")]).toEqual([ENV_FILE, `# note\n${KEY}`]);
  });

  it("never writes the mask itself", async () => {
    const calls = [["write_file", { path: "copy.env", content: shown }], edit(".env", "3000", MASK)];
    const { results, read, exists } = await runCalls(calls, { files: { ".env": ENV_FILE } });
    expect(results.map(({ isError }) => isError)).toEqual([true, true]);
    expect([read(".env"), exists("copy.env")]).toEqual([ENV_FILE, false]);
  });
});
