import { promisify } from "node:util";
import { expect, it } from "vitest";
import { sharedLookup } from "../../../src/adapters/shell/network/shared-lookup.js";

it("a burst of connections shares one lookup, and a failure is not kept", async () => {
  const addresses = [{ address: "127.0.0.1", family: 4 }];
  let lookups = 0;
  const lookup = promisify(sharedLookup(async () => (++lookups === 1 ? Promise.reject(new Error("down")) : addresses)));
  await expect(lookup("a.test", {})).rejects.toThrow("down");
  expect(await Promise.all([lookup("a.test", {}), lookup("a.test", {})])).toEqual([addresses, addresses]);
  expect(lookups).toBe(2);
});
