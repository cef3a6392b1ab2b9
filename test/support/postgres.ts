// A private Postgres server on a loopback port, with a password. It imports no test framework.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { freePort, untilSaid } from "./redis-server.js";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";
const PASSWORD = "scratch-pa55word";

/** `url` names the server's first database, and `newDatabase()` gives the URL of an empty one. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "indusagi-postgres-"));
  const account = serverAccount();
  if (account) chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder, env: { PATH: process.env.PATH } };
  writeFileSync(join(folder, "password"), PASSWORD);
  const setup = "-D data -U postgres --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync";
  execFileSync(program("initdb"), setup.split(" "), { ...options, stdio: "pipe" });

  const port = await freePort();
  const urlOf = (database) => `postgres://postgres:${PASSWORD}@127.0.0.1:${port}/${database}`;
  let child;
  let databases = 0;

  async function start() {
    const args = ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", "", "-c", "fsync=off"];
    child = spawn(program("postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    await untilSaid(child, child.stderr, "ready to accept connections");
  }

  /** Stops as a crash does: connections are cut, and the next start recovers from the log. */
  async function stop() {
    if (child.kill("SIGQUIT")) await once(child, "exit");
  }

  await start();
  return {
    url: urlOf("postgres"),
    password: PASSWORD,
    start,
    stop,
    async newDatabase(settings = "") {
      const name = `scratch_${++databases}`;
      await sql(urlOf("postgres"), `CREATE DATABASE ${name} ${settings}`);
      return urlOf(name);
    },
    async close() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** The rows of one statement, run on a connection of its own. */
export async function sql(url, text, values = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Debian keeps the server's programs off the PATH. */
function program(name) {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const newestFirst = versions.sort((a, b) => b - a).map((version) => join(DEBIAN_VERSIONS, version, "bin", name));
  return newestFirst.find((path) => existsSync(path)) ?? name;
}

/** Postgres doesn't run as root, so root runs it as the account that its package makes for it. */
function serverAccount() {
  if (process.getuid() !== 0) return undefined;
  const id = (flag) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}
