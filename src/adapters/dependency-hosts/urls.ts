import { bareHost } from "../base/http/proxy.js";
import type { UrlReader } from "./ecosystem.js";

/** A URL, without a prefix such as `git+` or `sparse+`, or git's short form `user@host:path`. */
const URLS = /\b(?:https?|ssh|git):\/\/[^\s"'<>,|\\()`]+|(?<![\w.-])[\w.-]+@[\w-]+(?:\.[\w-]+)+:[\w~/][^\s"'<>,|]*/g;
const ARCHIVE = /\.(?:zip|tgz|whl|jar|tar\.\w+|js)(?:[?#]|$)/;

/** Every URL in a text, without its user and password. */
export function urlsIn(text: string): string[] {
  return (text.match(URLS) ?? []).flatMap((found) => {
    const spelled = found.includes("://") ? found : `ssh://${found.replace(":", "/")}`;
    const url = spelled.replace(/\/\/[^/]*@/, "//").replace(/^(ssh:\/\/[^/:]+):(?!\d+\/)/, "$1/");
    return URL.canParse(url) ? url : [];
  });
}

/** Reads the URLs in each match of a global pattern. Comments are left out. */
export function urlsAt(pattern: RegExp): UrlReader {
  return (text) => (withoutComments(text).match(pattern) ?? []).flatMap(urlsIn);
}

function withoutComments(text: string): string {
  return text.replace(/<!--[\s\S]*?(?:-->|$)/g, "").replace(/^[ \t]*(?:#|;|\/\/ ).*/gm, "");
}

export function hostOf(url: string): string {
  return URL.canParse(url) ? plainHost(new URL(url).hostname) : "";
}

export function plainHost(host: string): string {
  return bareHost(host).toLowerCase().replace(/\.$/, "");
}

export function isArchive(url: string): boolean {
  return ARCHIVE.test(url);
}

/** A path under a registry's URL. */
export function under(registry: string, path: string): string {
  return `${registry.replace(/\/+$/, "")}/${path}`;
}
