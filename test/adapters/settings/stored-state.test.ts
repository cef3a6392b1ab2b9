import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { Locator } from "../../../src/adapters/base/locator.js";
import { TrustStore } from "../../../src/adapters/settings/trust-store.js";
import { applyUpgrades } from "../../../src/adapters/settings/upgrades.js";
import { createAllowList } from "../../../src/adapters/stores/allow-list.js";
import { scratchFolder } from "../../support/scratch.js";

const SAMPLES = join(import.meta.dirname, "samples");

test("version 1 of the allow list and of trust still reads", async () => {
  expect(await createAllowList(SAMPLES).entries()).toEqual(["run npm test"]);
  const file = { path: "/project/.mcp.json", text: { ok: true, value: "{}" } };
  expect(await new TrustStore(SAMPLES).has(file)).toBe(true);
});

describe("the allow list", () => {
  test("keeps each entry once, privately, until cleared", async () => {
    const folder = join(scratchFolder(), "state");
    const list = createAllowList(folder);
    for (const entry of ["a", "b", "a"]) await list.add(entry);
    expect(await createAllowList(folder).entries()).toEqual(["a", "b"]);
    expect(statSync(join(folder, "allowed.json")).mode & 0o777).toBe(0o600);
    await list.clear();
    expect(await list.entries()).toEqual([]);
  });

  test("loses nothing when processes write at once", async () => {
    const folder = scratchFolder();
    const script = `
      import { createAllowList } from "./src/adapters/stores/allow-list.ts";
      const [folder, name] = process.argv.slice(1);
      await Promise.all([1, 2, 3, 4, 5].map((n) => createAllowList(folder).add(name + n)));`;
    const add = (name) =>
      promisify(execFile)(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script, folder, name]);
    await Promise.all(["a", "b", "c"].map(add));
    expect(await createAllowList(folder).entries()).toHaveLength(15);
  });

  test.each([
    ['{"version": 2, "entries": ["a"]}', "newer"],
    ['{"version": 1, "entries": ["a",', "damaged"],
  ])("grants nothing from %s, and leaves it alone", async (content, cause) => {
    const folder = scratchFolder({ "allowed.json": content });
    expect(await createAllowList(folder).entries()).toEqual([]);
    expect((await createAllowList(folder).add("b")).error).toContain(cause);
    expect(readFileSync(join(folder, "allowed.json"), "utf8")).toBe(content);
  });
});

describe("upgrades", () => {
  const marker = readFileSync(join(SAMPLES, "upgrades.json"), "utf8");
  async function upgraded(files) {
    const locator = new Locator({ HOME: scratchFolder(files) });
    await applyUpgrades(locator);
    return { locator, recorded: () => readFileSync(locator.upgradeMarkerPath(), "utf8") };
  }

  test.each([{}, { ".indusagi/upgrades.json": '["ens' }])("make private folders, from %j", async (files) => {
    const { locator, recorded } = await upgraded(files);
    expect(statSync(locator.sessionsDir()).mode & 0o777).toBe(0o700);
    expect(recorded()).toBe(marker);
  });

  test("run once", async () => {
    const { locator } = await upgraded({ ".indusagi/upgrades.json": marker });
    expect(existsSync(locator.sessionsDir())).toBe(false);
  });

  test("keep a later version's ids, and don't record a failure", async () => {
    const { recorded } = await upgraded({ ".indusagi/upgrades.json": '["later"]', ".indusagi/sessions": "a file" });
    expect(JSON.parse(recorded())).toEqual(["ensure-profile-dir", "later"]);
  });

  test("leave a later version's format alone", async () => {
    expect((await upgraded({ ".indusagi/upgrades.json": '{"version":2}' })).recorded()).toBe('{"version":2}');
  });
});
