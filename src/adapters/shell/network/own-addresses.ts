import type { LookupAddress } from "node:dns";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { networkInterfaces } from "node:os";

/** Whether a name or an address leads to this machine. `lookup` must be the one that the connection will use. */
export async function leadsToThisMachine(host: string, lookup: LookupFunction): Promise<boolean> {
  const own = ownAddresses();
  const addresses = isIP(host) ? [host] : await addressesOf(host, lookup);
  return addresses.some((address) => own.check(address, familyOf(address)));
}

/** A `BlockList` also knows an IPv4 address that is written as an IPv6 one. */
function ownAddresses(): BlockList {
  const own = new BlockList();
  own.addSubnet("127.0.0.0", 8);
  const assigned = Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
  for (const address of ["0.0.0.0", "::", "::1", ...assigned]) own.addAddress(address, familyOf(address));
  return own;
}

/** A name that isn't found here may still be known to the user's proxy. */
function addressesOf(host: string, lookup: LookupFunction): Promise<string[]> {
  return new Promise((resolve) => {
    lookup(host, { all: true }, (_error, found) => resolve((found as LookupAddress[]).map(({ address }) => address)));
  });
}

function familyOf(address: string) {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
