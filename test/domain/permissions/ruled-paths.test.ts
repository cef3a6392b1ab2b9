import fc from "fast-check";
import { expect, it } from "vitest";
import { createFileSystem } from "../../../src/adapters/filesystem/node-file-system.js";
import { isInside } from "../../../src/domain/paths.js";
import { ruledPaths } from "../../../src/domain/permissions/ruled-paths.js";
import { matchesPath } from "../../../src/domain/permissions/wildcards.js";
import { scratchFolder } from "../../support/scratch.js";

const FILES = ["x.pem", "a/x.pem", "a/a/b/y", "a/b/x.pem", "ab/a/y", "b/a/b/a/x.pem", "b/y"];

it("the paths that rules cover hold exactly the files that their patterns match", async () => {
  const folder = scratchFolder(Object.fromEntries(FILES.map((path) => [path, ""])));
  const files = FILES.map((path) => `${folder}/${path}`);
  const names = fc.array(fc.constantFrom("a", "b", "y", "**", "**", "*", "a*", "?", "*.pem"), {
    minLength: 1,
    maxLength: 4,
  });
  const patterns = fc.array(
    names.map((parts) => [folder, ...parts].join("/")),
    { maxLength: 3 },
  );
  const holds = async (patterns) => {
    const rules = patterns.map((pattern) => ({ kind: "read", pattern }));
    const covered = await ruledPaths(createFileSystem(), rules, "read");
    expect(files.filter((file) => covered.some((root) => isInside(file, root)))).toEqual(
      files.filter((file) => patterns.some((pattern) => matchesPath(pattern, file))),
    );
  };
  await fc.assert(fc.asyncProperty(patterns, holds), { seed: 21, numRuns: 300 });
});
