import { expect, test, vi } from "vitest";
import { postgresStore } from "../../../src/adapters/stores/conversations/postgres/postgres-store.js";

vi.mock("pg", () => {
  throw new Error("not installed");
});

const URL = "postgres://user:secret@127.0.0.1/app";

test("a URL without the driver says what to install", async () => {
  const store = postgresStore(URL);
  await expect(store.list()).rejects.toThrow(/needs the package "pg"; run `npm install pg`/);
  await store.close();
});

test.each([
  undefined,
  "",
  "mysql://user:secret@127.0.0.1/app",
  "postgres://user:1/secret@127.0.0.1/app",
  "postgres://user:1?secret@127.0.0.1/app",
  "postgres://user:secret#1@127.0.0.1/app",
])("%s is refused, and not repeated", (url) => {
  expect(() => postgresStore(url)).toThrow(/^postgresStore needs (?!.*secret)/);
});

test.each([
  ["namespace", ""],
  ["namespace", null],
  ["namespace", "a\0"],
  ["namespace", "a\ud83d"],
  ["namespace", "a".repeat(257)],
  ["tablePrefix", 'a"b'],
  ["tablePrefix", "a".repeat(41)],
  ["leaseMs", 5],
  ["leaseMs", Number.NaN],
  ["nameSpace", "acme"],
])("the option %s can't be %j", (name, value) => {
  expect(() => postgresStore(URL, { [name]: value })).toThrow(name);
});
