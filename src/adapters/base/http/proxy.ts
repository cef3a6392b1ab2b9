import { BlockList, isIP } from "node:net";
import type { Environment } from "../../../ports/io.js";

/** The proxy that the environment names for this URL, by curl's conventions. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(env, name);
  // A local model's prompts must not leave the machine in clear.
  if (!proxy || (url.protocol === "http:" && url.hostname === "localhost")) return undefined;
  const exemptions = variable(env, "NO_PROXY").toLowerCase();
  if (exemptions.split(/[\s,]+/).some((entry) => exempts(entry, url))) return undefined;

  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  // The value may hold a password, so the message leaves it out.
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    throw new Error(`${name} must be an http or https proxy, such as http://proxy.example.com:8080`);
  }
  return new URL(address);
}

/** An IPv6 address loses its brackets. */
export function bareHost(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

function variable(env: Environment, name: string): string {
  return (env[name.toLowerCase()] || env[name] || "").trim();
}

/** An entry is `*`, an address range, or a host with its subdomains and an optional port. */
function exempts(entry: string, url: URL): boolean {
  const host = bareHost(url.hostname);
  if (entry === "*" || entry === host) return true;
  if (entry.includes("/")) return isInRange(host, entry);

  const [, name = "", port] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  return name !== "" && (host === bareHost(name) || host.endsWith(`.${name}`));
}

function isInRange(host: string, range: string): boolean {
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  const version = isIP(host);
  const prefix = Number(bits);
  if (version === 0 || isIP(network) !== version || !(prefix <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, prefix, family);
  return list.check(host, family);
}
