import { expect, it } from "vitest";
import { pathsToLock } from "../../../src/domain/permissions/locked-paths.js";

const policy = { writable: ["/p", "/p/open.db"], readable: [], hidden: ["/p/private"], network: false };
const many = (folder, count) => Array.from({ length: count }, (_, name) => `${folder}/${name}`);

it("neither opens what is hidden nor locks what the user listed as writable", () => {
  expect(pathsToLock(["/p/private/big", "/p/open.db", "/p/big"], policy)).toEqual(["/p/big"]);
});

it("locks a data set as its folder, and leaves a source folder writable", () => {
  const images = many("/p/data", 300).flatMap((folder) => many(folder, 20));
  expect(pathsToLock([...images, "/p/src/model.bin"], policy)).toEqual(["/p/data", "/p/src/model.bin"]);
});

it("never locks the project itself", () => {
  expect(pathsToLock(many("/p", 300), policy)).toEqual(many("/p", 200).sort());
});
