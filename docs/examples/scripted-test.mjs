// A unit test of an agent, with no key, network or disk.
// Run: node --test scripted-test.mjs
import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent } from "indusagi-agent";
import { MemoryFileSystem, scriptedModel } from "indusagi-agent/testing";

const FIX_THE_TYPO = [
  { calls: [{ name: "read_file", input: { path: "README.md" } }] },
  { calls: [{ name: "edit_file", input: { path: "README.md", old_text: "Helo", new_text: "Hello" } }] },
  { text: "Done." },
];

/** @param {import("indusagi-agent").PermissionMode} mode */
async function readmeAfterRun(mode) {
  const files = new MemoryFileSystem({ "/memory/README.md": "Helo, world\n" });
  const model = scriptedModel(FIX_THE_TYPO);
  const agent = createAgent({ model, mode, collection: "coding", folder: "/memory", ports: { files } });
  const { error } = await agent.submit("Fix the typo.");
  await agent.close();
  assert.equal(error, undefined);
  return files.text("/memory/README.md");
}

test("the agent edits a file in its folder", async () => {
  assert.equal(await readmeAfterRun("workspace"), "Hello, world\n");
});

test("a read-only agent does not", async () => {
  assert.equal(await readmeAfterRun("read-only"), "Helo, world\n");
});
