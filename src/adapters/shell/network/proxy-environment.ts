import { join } from "node:path";
import type { Environment } from "../../../ports/io.js";
import { configHome } from "../../base/files/config-home.js";
import { textOf } from "../tool-config/own-files.js";

const LOOPBACK = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];
/** Tools read either case, and differ in which wins. */
const IN_BOTH_CASES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NPM_CONFIG_PROXY", "NPM_CONFIG_HTTPS_PROXY"];
/** For tools that ignore the usual variables, or let their own configuration override them. */
const OF_TOOLS = ["YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", "PIP_PROXY", "CARGO_HTTP_PROXY"];

/** What to add to commands' environment, so that tools send everything but loopback through our proxy. */
export function proxyEnvironment(port: number, env: Environment): Environment {
  const url = `http://127.0.0.1:${port}`;
  const bothCases = (names: readonly string[]) => names.flatMap((name) => [name, name.toLowerCase()]);
  const java = javaOptions(port);
  // JAVA_TOOL_OPTIONS would reach every Java program, but makes each print a line.
  const withJava = (options = "") => `${options} ${java}`.trim();
  return {
    ...Object.fromEntries([...bothCases(IN_BOTH_CASES), ...OF_TOOLS].map((name) => [name, url])),
    ...Object.fromEntries(bothCases(["NO_PROXY", "NPM_CONFIG_NOPROXY"]).map((name) => [name, LOOPBACK.join(",")])),
    // The transport that Maven 3.9 prefers ignores Java's proxy, or prints a warning if it is told not to.
    MAVEN_OPTS: `${withJava(env.MAVEN_OPTS)} -Dmaven.resolver.transport=wagon`,
    GRADLE_OPTS: withJava(env.GRADLE_OPTS),
    ...gitSettings(url, env),
  };
}

/** Java leaves loopback out by itself. */
function javaOptions(port: number): string {
  return ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`).join(" ");
}

/** Overrides each proxy that git is configured with. Without one, git follows the usual variables. */
function gitSettings(url: string, env: Environment): Environment {
  const home = env.HOME ?? "/";
  const files = [
    env.GIT_CONFIG_SYSTEM ?? "/etc/gitconfig",
    env.GIT_CONFIG_GLOBAL ?? join(home, ".gitconfig"),
    join(configHome(env, home), "git/config"),
  ];
  const sections = files.flatMap((path) => textOf(path)?.split(/^\s*\[/m) ?? []);
  const keys = sections.flatMap((section) => {
    const header = /^http(?:\s+"([^"]+)")?\]/i.exec(section);
    return header && /^\s*proxy\s*=/im.test(section) ? ["http", header[1], "proxy"].filter(Boolean).join(".") : [];
  });
  if (keys.length === 0) return {};
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const pairs = keys.flatMap((key, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, url],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(first + keys.length) };
}
