import fc from "fast-check";
import { expect, it } from "vitest";
import { isPrivateAddress, isPrivateName } from "../../../src/adapters/web/private-address.js";

const words = (text) => text.split(/\s+/);

it.each(
  words(`0.0.0.0 127.0.0.1 127.255.0.9 10.1.2.3 172.16.0.0 172.31.255.255 192.168.1.1 169.254.0.1 100.64.0.1
  198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 2002:a00:1:: nonsense`),
)("counts %s as private", (address) => {
  expect(isPrivateAddress(address)).toBe(true);
});

it.each(words("1.1.1.1 172.15.255.255 172.32.0.0 100.128.0.1 2606:4700::1111"))("counts %s as public", (address) => {
  expect(isPrivateAddress(address)).toBe(false);
});

it("judges an IPv4 address the same inside an IPv6 one", () => {
  const property = fc.property(fc.ipV4(), fc.constantFrom("::ffff:", "64:ff9b::"), (address, prefix) => {
    expect(isPrivateAddress(prefix + address)).toBe(isPrivateAddress(address));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it("knows a local name by its form", () => {
  expect(words("wiki db.internal. printer.LOCAL app.localhost").every(isPrivateName)).toBe(true);
  expect(words("example.com internal.example.org").some(isPrivateName)).toBe(false);
});
