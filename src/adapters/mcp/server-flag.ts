import { basename } from "node:path";
import { split } from "shlex";
import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import { isWebUrl } from "./variables.js";

/** Words that start a server or locate it, and so don't tell one from another. */
const LAUNCHER = /^(npx|npm|pnpm|yarn|bunx?|deno|node|tsx|uvx?|pipx|python[\d.]*|docker|env|(ba)?sh|run|exec|dlx)$/;
const FILLER = new Set(["mcp", "server", "www", "api", "index", "main", "dist", "build", "src", "bin"]);
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const MAX_ID_LENGTH = 24;

/** Each value is an http(s) URL or a command line. The ids differ from each other and from those `taken`. */
export function serversFromFlags(values: readonly string[], taken: readonly string[]): Result<McpServerSettings[]> {
  const ids = new Set(taken);
  const servers: McpServerSettings[] = [];
  for (const value of values) {
    const server = /^\s*[a-z]+:\/\//i.test(value) ? fromUrl(value.trim()) : fromCommandLine(value);
    if (!server.ok) return server;
    let id = server.value.id;
    for (let number = 2; ids.has(id); number++) id = `${server.value.id}-${number}`;
    ids.add(id);
    servers.push({ ...server.value, id });
  }
  return ok(servers);
}

function fromUrl(url: string): Result<McpServerSettings> {
  if (!isWebUrl(url)) return fail("--mcp was given a URL that isn't a valid http(s) one");
  const { hostname } = new URL(url);
  const isNumeric = /^[\d.]+$|^\[/.test(hostname);
  return ok({ id: idFrom(isNumeric ? [] : hostname.split(".")), url });
}

function fromCommandLine(line: string): Result<McpServerSettings> {
  let words: string[];
  try {
    words = split(line);
  } catch {
    return fail("--mcp was given a command line with an unclosed quote or a final backslash");
  }
  const start = words.findIndex((word) => !ASSIGNMENT.test(word));
  const [command, ...args] = start === -1 ? [] : words.slice(start);
  if (!command) return fail("--mcp needs a URL or a command line");

  const env = Object.fromEntries(words.slice(0, start).map((word) => ASSIGNMENT.exec(word)?.slice(1) ?? []));
  const program = [command, ...args].find((word) => !/^-|=/.test(word) && !LAUNCHER.test(basename(word))) ?? "";
  const pathParts = program.replace(/(?<=.)[@:][^/]*$|\.\w+$/, "").split("/");
  return ok({ id: idFrom(pathParts.reverse()), command, args, ...(start > 0 && { env }) });
}

/** An id from the first candidate that has a distinctive word. */
function idFrom(candidates: readonly string[]): string {
  const names = candidates.map((candidate) => {
    const words = candidate.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    return words.filter((word) => !FILLER.has(word)).join("-");
  });
  return names.find(Boolean)?.slice(0, MAX_ID_LENGTH) ?? "mcp";
}
