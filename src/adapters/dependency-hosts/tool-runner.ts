import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isInside } from "../../domain/paths.js";
import type { Environment } from "../../ports/io.js";
import { makePrivateFolder } from "../base/files/private-files.js";
import { within } from "../base/process/deadline.js";
import { trustedPath } from "../base/process/find-program.js";
import type { ProcessSupervisor } from "../base/process/supervisor.js";
import type { Question } from "./ecosystem.js";

export interface ToolHost {
  readonly supervisor: ProcessSupervisor;
  readonly env: Environment;
  readonly project: string;
  readonly cacheDir: string;
}

const TIMEOUT_MS = 15_000;
const PROXY_VARIABLES = ["http_proxy", "https_proxy", "npm_config_proxy", "npm_config_https_proxy", "cargo_http_proxy"];
/** A tool that is only asked a question must not fetch or update anything, or reach a host without the proxy. */
const OFFLINE: Environment = {
  COREPACK_ENABLE_NETWORK: "0",
  GOTOOLCHAIN: "local",
  RUSTUP_AUTO_INSTALL: "0",
  GIT_ALLOW_PROTOCOL: "https",
  GIT_CONFIG_GLOBAL: "/dev/null",
  npm_config_noproxy: "localhost",
  npm_config_update_notifier: "false",
  npm_config_cache: "{scratch}",
  NO_COLOR: "1",
};

/**
 * Runs a tool outside the sandbox, behind a proxy that refuses everything. It runs in the root folder, since tools look
 * for configuration in every folder above their own, and a command may have written some there.
 */
export async function ask(program: string, question: Question, host: ToolHost): Promise<string[]> {
  await makePrivateFolder(host.cacheDir);
  const scratch = await mkdtemp(join(host.cacheDir, "question-"));
  const proxy = await refusingProxy();
  try {
    for (const [name, content] of Object.entries(question.files ?? {})) await writeFile(join(scratch, name), content);
    const fill = (value = "") => value.replaceAll("{scratch}", scratch);
    const added = Object.entries({ ...OFFLINE, ...question.env }).map(([name, value]) => [name, fill(value)]);
    const env = { HOME: scratch, ...withoutProject(host), ...Object.fromEntries(added), ...proxy.env };
    const { child, exit, stop } = host.supervisor.spawn(program, question.args.map(fill), { cwd: "/", env });
    const output = Promise.all([child.stdout, child.stderr].map((stream) => stream && text(stream).catch(() => "")));
    await within(TIMEOUT_MS, question.read ? exit : Promise.race([exit, proxy.firstRequest]));
    await stop();
    return question.read ? question.read((await output).join("\n")) : proxy.requested.slice(0, 1);
  } finally {
    proxy.close();
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The environment without its proxies, and without anything that could lead a tool to the project's code. */
function withoutProject({ env, project }: ToolHost): Environment {
  const namesProject = (value = "") => value.split(/[\s:="']/).some((path) => isInside(path, project));
  const kept = Object.entries(env).filter(
    ([name, value]) => !/_proxy$|^VIRTUAL_ENV$/i.test(name) && !value?.includes(`${project}/`) && !namesProject(value),
  );
  return { ...Object.fromEntries(kept), PATH: trustedPath(env, project) };
}

async function refusingProxy() {
  const requested: string[] = [];
  const server = createServer();
  const firstRequest = new Promise<void>((resolve) => {
    for (const event of ["request", "connect"]) {
      server.on(event, ({ url = "", socket }) => {
        requested.push(event === "connect" ? `https://${url}/` : url);
        socket.destroy();
        resolve();
      });
    }
  });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const names = PROXY_VARIABLES.flatMap((name) => [name, name.toUpperCase()]);
  return {
    requested,
    firstRequest,
    env: Object.fromEntries(names.map((name) => [name, url])),
    close: () => server.close(),
  };
}
