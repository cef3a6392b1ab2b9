import { expect, test } from "vitest";
import { readHost } from "../../../src/adapters/settings/entries.js";
import { createAgent } from "../../../src/app/library/create-agent.js";

test.each([
  ["Example.COM.", "example.com"],
  ["*.example.com", "*.example.com"],
  ["bücher.example", "xn--bcher-kva.example"],
  ["build_host", "build_host"],
  ["192.0.2.1", "192.0.2.1"],
  ["2001:DB8:0::1", "2001:db8::1"],
  ["[2001:db8::1]", "2001:db8::1"],
])("the host %s is read as %s", (text, host) => {
  expect(readHost(text).value).toBe(host);
});

test.each([
  ["https://example.com/simple/", "write example.com"],
  ["example.com:8443", "write example.com"],
  ["[2001:db8::1]:80", "write 2001:db8::1"],
  ["git@example.com", "write example.com"],
  ["*", "sandbox.network"],
  ["*example.com", "is not a host"],
  ["a.*.com", "is not a host"],
  ["a.test,b.test", "is not a host"],
  [" ", "is not a host"],
])("%s is refused as a host", (text, advice) => {
  expect(readHost(text).error).toContain(advice);
});

test.each([
  [{ permissions: { deny: ["Bash(rm"] } }, "permissions.deny[0]"],
  [{ sandbox: { hosts: ["a.test", "http://b.test"] } }, "sandbox.hosts[1]"],
  [{ sandbox: { hide: ["relative"] } }, "sandbox.hide[0]"],
])("the library refuses %j", (settings, place) => {
  expect(() => createAgent({ settings, env: {} })).toThrow(place);
});
