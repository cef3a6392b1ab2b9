import ipaddr from "ipaddr.js";

const PRIVATE_NAME = /^[^.]*$|\.(localhost|local|internal|intranet|lan|corp|home|home\.arpa)$/i;

/** True for whatever isn't an ordinary public address: loopback, private, link-local, reserved or malformed. */
export function isPrivateAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return true;
  const parsed = ipaddr.process(address);
  // Networks without IPv4 reach all of it through NAT64, so the address inside decides.
  if (parsed.range() === "rfc6052") return isPrivateAddress(parsed.toByteArray().slice(-4).join("."));
  const isGlobal = parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3"));
  return !isGlobal || parsed.range() !== "unicast";
}

/** Guesses from the name alone, for a host that only a proxy can resolve. */
export function isPrivateName(hostname: string): boolean {
  return PRIVATE_NAME.test(hostname.replace(/\.$/, ""));
}
