import { afterAll, beforeAll, describe, onTestFinished, test } from "vitest";
import { postgresStore } from "../../src/adapters/stores/conversations/postgres/postgres-store.js";
import { conversationStoreContract } from "../../src/app/contracts/conversation-store-contract.js";
import { startPostgres } from "../support/postgres.js";

let server;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server?.close());

function storeOn(poolOrUrl, options = {}) {
  const store = postgresStore(poolOrUrl, options);
  onTestFinished(() => store.close());
  return store;
}

describe("the contract", () => {
  for (const { name, run } of conversationStoreContract(async () => storeOn(await server.newDatabase())))
    test(name, run);
});
