import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createFileSystem } from "../../src/adapters/filesystem/node-file-system.js";
import { MemoryConversationStore } from "../../src/adapters/in-memory/memory-conversation-store.js";
import { MemoryFileSystem } from "../../src/adapters/in-memory/memory-file-system.js";
import { journalStore } from "../../src/adapters/stores/conversations/journal-store.js";
import { singleFileStore } from "../../src/adapters/stores/conversations/single-file-store.js";
import { conversationStoreContract } from "../../src/app/contracts/conversation-store-contract.js";
import { fileSystemContract } from "../../src/app/contracts/file-system-contract.js";
import { scratchFolder } from "../support/scratch.js";

const fresh = (name) => join(scratchFolder(), "not made yet", name);

const SUITES = {
  "the real file system": fileSystemContract(() => ({ files: createFileSystem(), root: scratchFolder() })),
  "the file system in memory": fileSystemContract(() => ({ files: new MemoryFileSystem(), root: "/project" })),
  "a folder of journals": conversationStoreContract(() => journalStore(fresh("sessions"))),
  "one document": conversationStoreContract(() => singleFileStore(fresh("chat.json")), { holds: "one" }),
  "one journal": conversationStoreContract(() => singleFileStore(fresh("chat.jsonl")), { holds: "one" }),
  "the store in memory": conversationStoreContract(() => new MemoryConversationStore()),
};

describe.each(Object.entries(SUITES))("%s", (_, cases) => {
  for (const { name, run } of cases) test(name, run);
});

test("an adapter that breaks a rule fails that case alone", async () => {
  class Unqueued extends MemoryFileSystem {
    exclusively(_path, change) {
      return change();
    }
  }
  const broken = [];
  for (const { name, run } of fileSystemContract(() => ({ files: new Unqueued(), root: "/project" }))) {
    await run().catch(() => broken.push(name));
  }
  expect(broken).toEqual(["runs changes to one path in order, past one that throws"]);
});

test("the file system in memory starts with the files given, byte order mark included", () => {
  const files = new MemoryFileSystem({ "/a/b.txt": "\uFEFFé", "/a/c.bin": Uint8Array.of(104, 105) });
  expect(["/a/b.txt", "/a/c.bin", "/a"].map((path) => files.text(path))).toEqual(["\uFEFFé", "hi", undefined]);
});
